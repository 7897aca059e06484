import { Logo } from "@/app/shell/logo";
import { TabIcon } from "@/app/shell/tab";
import { Notice } from "@/app/ui/notice";
import { oidcStart, readAccess } from "@/lib/access/settings";
import { SignInForm } from "./form";
import { SIGN_IN_PROBLEMS } from "./problems";

export const metadata = { title: "Sign in · Thump" };

export default async function SignIn({ searchParams }: { searchParams: Promise<Record<string, string | string[] | undefined>> }) {
  const { password, userHeader, oidc } = readAccess(process.env);
  const asked = await searchParams;
  const [, problem] = Object.entries(SIGN_IN_PROBLEMS).find(([key]) => key === asked.problem) ?? [];
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 p-6">
      <TabIcon state="unknown" />
      <h1 className="flex items-center gap-2.5 text-xl font-semibold tracking-tight">
        <Logo /> Sign in to Thump
      </h1>
      {problem && (
        <Notice state="warning" title={problem.title}>
          {problem.next}
        </Notice>
      )}
      {oidc && (
        <a
          href={oidcStart(oidc, String(asked.next ?? "/")).href}
          className="rounded-md bg-ink px-3 py-2.5 text-center font-medium text-surface hover:bg-soft"
        >
          Sign in with {oidc.issuer.hostname}
        </a>
      )}
      {password && <SignInForm />}
      {!password && !oidc && (
        <Notice state="unknown" title="This Thump has no password">
          {userHeader ? "Open it through your single sign-on proxy." : "Set THUMP_PASSWORD and restart it to sign in from a browser."}
        </Notice>
      )}
    </main>
  );
}
