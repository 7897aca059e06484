import { type NextRequest, NextResponse } from "next/server";
import { answer } from "@/app/api/guard";
import { startSignIn } from "@/lib/access/oidc";
import { seal } from "@/lib/access/session";
import { ATTEMPT_SECONDS, type SealedAttempt, attemptCookie, cookieOptions, failed, oidcSettings } from "./attempt";

/** So that the attempt fits in a cookie. */
const LONGEST_ADDRESS = 2000;

/** Only one of Thump's own pages. */
function pageToOpen(asked: string | null, { origin }: URL): string {
  const url = URL.parse(asked ?? "/", origin);
  return url?.origin === origin && url.href.length <= LONGEST_ADDRESS && url.pathname !== "/sign-in" ? url.href : origin;
}

/** Sends the browser to the provider. */
export const GET = (request: NextRequest): Promise<Response> =>
  answer(async () => {
    const settings = oidcSettings();
    const next = pageToOpen(request.nextUrl.searchParams.get("next"), settings.redirectUrl);
    try {
      const { url, attempt } = await startSignIn(settings);
      const response = NextResponse.redirect(url, 303);
      const sealed = await seal(settings.clientSecret, { ...attempt, next } satisfies SealedAttempt, ATTEMPT_SECONDS);
      response.cookies.set(attemptCookie(attempt.state), sealed, cookieOptions(settings, ATTEMPT_SECONDS));
      return response;
    } catch (failure) {
      return failed(settings, "provider", next, failure);
    }
  });
