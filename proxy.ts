import { type NextRequest, NextResponse } from "next/server";
import { admit } from "@/lib/access/admit";
import { oidcStart, readAccess } from "@/lib/access/settings";

const access = readAccess(process.env);

const policy = (nonce: string): string =>
  [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}'`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");

/** Stands before the pages, which are empty shells: all data comes from API handlers, and each of those checks for itself. */
export async function proxy(request: NextRequest): Promise<Response> {
  const admission = await admit(access, request);
  const { pathname, search } = request.nextUrl;
  if ("status" in admission) {
    if (admission.status === 403) return new Response(admission.reason, { status: 403 });
    const next = pathname + search;
    const signIn = access.oidc && admission.renewable ? oidcStart(access.oidc, next) : `/sign-in?${new URLSearchParams({ next })}`;
    if (pathname !== "/sign-in") return NextResponse.redirect(new URL(signIn, request.url));
  }

  // Next.js reads the nonce for its own scripts from the request's copy of the header.
  const header = { "Content-Security-Policy": policy(crypto.randomUUID()) };
  const headers = new Headers(request.headers);
  headers.set("Content-Security-Policy", header["Content-Security-Policy"]);
  return NextResponse.next({ request: { headers }, headers: header });
}

export const config = { matcher: "/((?!api/|_next/static/|(?:healthz|livez|readyz|metrics)$).*)" };
