import { type NextRequest, NextResponse } from "next/server";
import { answer, readGrants } from "@/app/api/guard";
import {
  type SealedAttempt,
  attemptCookie,
  cookieOptions,
  failed,
  oidcSettings,
  signedOut,
  toSignInPage,
} from "@/app/api/v1/session/oidc/attempt";
import { finishSignIn } from "@/lib/access/oidc";
import { decisiveGroups, rightsOf } from "@/lib/access/rights";
import { SESSION_COOKIE, SESSION_SECONDS, sealSession, unseal } from "@/lib/access/session";
import type { OidcSettings } from "@/lib/access/settings";
import { list } from "@/lib/text/quantities";

async function signIn(settings: OidcSettings, attempt: SealedAttempt, search: string): Promise<NextResponse> {
  const { name, email, groups } = await finishSignIn(settings, attempt, search);
  const grants = await readGrants();
  if (!rightsOf(grants, { email, groups })) {
    console.warn(
      `${name} signed in, but has no entry under access. The claim "${settings.groupsClaim}" gave: ${list(groups, 20) || "nothing"}.`,
    );
    return signedOut(toSignInPage(settings, "no-role", attempt.next));
  }
  const person = { email, groups: decisiveGroups(grants, groups), until: Date.now() + settings.sessionSeconds * 1000 };
  const response = NextResponse.redirect(attempt.next, 303);
  response.cookies.set(
    SESSION_COOKIE,
    await sealSession(settings.clientSecret, name, person),
    cookieOptions(settings, SESSION_SECONDS, "/"),
  );
  return response;
}

/** Where the provider sends the browser back. */
export const GET = (request: NextRequest): Promise<Response> =>
  answer(async () => {
    const settings = oidcSettings();
    const { search, searchParams } = request.nextUrl;
    const cookie = attemptCookie(searchParams.get("state") ?? "");
    const { state, nonce, verifier, next } = await unseal<SealedAttempt>(settings.clientSecret, request.cookies.get(cookie)?.value ?? "");
    if (!state || !nonce || !verifier || !next) return toSignInPage(settings, "state");
    const response = await signIn(settings, { state, nonce, verifier, next }, search).catch((failure: unknown) =>
      failed(settings, "refused", next, failure),
    );
    response.cookies.set(cookie, "", cookieOptions(settings, 0));
    return response;
  });
