import { type NextRequest, NextResponse } from "next/server";
import { RateLimiterMemory } from "rate-limiter-flexible";
import * as z from "zod";
import { Refusal, access, answer, guarded, readBody } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { FOREIGN_ORIGIN, isForeignWrite } from "@/lib/access/admit";
import { clientAddress } from "@/lib/access/peer";
import { SESSION_COOKIE, SESSION_SECONDS, sameSecret, sealSession } from "@/lib/access/session";
import { endSession } from "@/lib/store/sessions";
import { duration } from "@/lib/text/quantities";

const credentials = z.object({ password: z.string().trim(), name: z.string().trim().max(100).default("") });

const fromOneAddress = new RateLimiterMemory({ points: 10, duration: 300 });
/** Limits an attacker who guesses from many addresses. */
const fromAnywhere = new RateLimiterMemory({ points: 200, duration: 300 });

async function countAttempt(address: string): Promise<void> {
  try {
    await fromOneAddress.consume(address);
    await fromAnywhere.consume("");
  } catch (refused) {
    const { msBeforeNext } = refused as { msBeforeNext: number };
    throw new Refusal(429, `Too many wrong passwords. Try again in ${duration(Math.ceil(msBeforeNext / 1000))}.`);
  }
}

function withCookie(request: NextRequest, value: string, maxAge: number): Response {
  const response = new NextResponse(null, { status: 204 });
  const secure = request.headers.get("origin")?.startsWith("https:");
  // Lax, not strict: a link in a chat message must arrive signed in.
  response.cookies.set(SESSION_COOKIE, value, { httpOnly: true, sameSite: "lax", secure, maxAge });
  return response;
}

export const POST = (request: NextRequest): Promise<Response> =>
  answer(async () => {
    if (isForeignWrite(access, request)) throw new Refusal(FOREIGN_ORIGIN.status, FOREIGN_ORIGIN.reason);
    if (!access.password) throw new Refusal(403, "This Thump has no password. Set THUMP_PASSWORD to sign in with one.");
    const { password, name } = await readBody(request, credentials);
    const address = clientAddress(access, request.headers);
    await countAttempt(address);
    if (!sameSecret(password, access.password)) throw new Refusal(401, "That is not the password.");
    await Promise.all([fromOneAddress.reward(address), fromAnywhere.reward("")]);
    return withCookie(request, await sealSession(access.password, name), SESSION_SECONDS);
  });

export const DELETE = guarded(async ({ request, sessionId }) => {
  if (sessionId) await endSession(await store(), sessionId, Date.now() + SESSION_SECONDS * 1000);
  return withCookie(request, "", 0);
}, "viewer");
