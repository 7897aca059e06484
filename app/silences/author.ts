import { useStatus } from "@/app/shell/use-status";

const KEY = "thump.author";

/** Whoever signs in next may be somebody else. */
export const forgetAuthor = (): void => localStorage.removeItem(KEY);

function remember(form: FormData): void {
  const typed = String(form.get("author")).trim();
  if (typed) localStorage.setItem(KEY, typed);
}

/** Who is acting: the signed-in name, or else the last one typed in this browser since sign-in. */
export function useAuthor() {
  const user = useStatus().status?.user;
  return {
    author: user?.name ?? (user ? localStorage.getItem(KEY)?.trim() || null : null),
    /** A name from sign-in is not asked for again. */
    signedIn: Boolean(user?.name),
    remember,
  };
}
