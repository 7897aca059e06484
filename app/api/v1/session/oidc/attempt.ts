/** What the two ends of a sign-in through the OpenID provider share. */
import { NextResponse } from "next/server";
import { Refusal, access } from "@/app/api/guard";
import type { SignInProblem } from "@/app/sign-in/problems";
import { type Attempt, describeFailure } from "@/lib/access/oidc";
import { SESSION_COOKIE } from "@/lib/access/session";
import { OIDC_PATH, type OidcSettings } from "@/lib/access/settings";

export const ATTEMPT_SECONDS = 600;

export interface SealedAttempt extends Attempt {
  /** The page that was asked for. */
  next: string;
}

export function oidcSettings(): OidcSettings {
  if (!access.oidc) throw new Refusal(404, "This Thump has no OpenID provider. Set THUMP_OIDC_ISSUER to sign in with one.");
  return access.oidc;
}

/** A cookie an attempt, since several tabs renew their session at once. */
export const attemptCookie = (state: string): string => `thump_oidc_${state.replace(/\W/g, "").slice(0, 12)}`;

export const cookieOptions = ({ redirectUrl }: OidcSettings, maxAge: number, path = OIDC_PATH) =>
  ({ httpOnly: true, sameSite: "lax", secure: redirectUrl.protocol === "https:", maxAge, path }) as const;

export function toSignInPage({ redirectUrl }: OidcSettings, problem: SignInProblem, next = "/"): NextResponse {
  return NextResponse.redirect(new URL(`/sign-in?${new URLSearchParams({ problem, next })}`, redirectUrl), 303);
}

export function failed(settings: OidcSettings, problem: SignInProblem, next: string, failure: unknown): NextResponse {
  console.warn(`Sign-in through ${settings.issuer.origin} failed: ${describeFailure(failure)}`);
  return toSignInPage(settings, problem, next);
}

export function signedOut(response: NextResponse): NextResponse {
  response.cookies.delete(SESSION_COOKIE);
  return response;
}
