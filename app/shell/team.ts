import { usePathname, useSearchParams } from "next/navigation";

/** Its `team` is a field of the form, and no choice of what to show. */
const SILENCE_FORM = "/silences/new";

/** The team that the address narrows the pages to. Empty for all. */
export function useTeam(): string {
  const team = useSearchParams().get("team");
  return usePathname() === SILENCE_FORM ? "" : (team ?? "");
}

/** One of Thump's addresses, with the team carried along. */
export function withTeam(href: string, team: string): string {
  if (!team || !href.startsWith("/")) return href;
  const url = new URL(href, "http://thump");
  if (url.pathname !== SILENCE_FORM && !url.searchParams.has("team")) url.searchParams.set("team", team);
  return url.pathname + url.search + url.hash;
}
