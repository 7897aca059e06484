import type { NextRequest } from "next/server";
import type { ZodType } from "zod";
import { type Admitted, NOT_SIGNED_IN, type User, admit } from "@/lib/access/admit";
import { Forbidden } from "@/lib/access/permissions";
import { FULL_RIGHTS, describeRights, hasRole, rightsOf } from "@/lib/access/rights";
import { SESSION_COOKIE } from "@/lib/access/session";
import { readAccess } from "@/lib/access/settings";
import type { Grant } from "@/lib/config/access";
import type { UserRole } from "@/lib/config/user-roles";
import { hasSessionEnded } from "@/lib/store/sessions";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { store, storeTrouble } from "./store";

export const access = readAccess(process.env);

const LARGEST_BODY_BYTES = 256_000;

/** Thrown by a handler to answer `{ error }` with this status. The message is shown to the user. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Call {
  request: NextRequest;
  user: User;
  sessionId: string | undefined;
  /** The dynamic segments of the path. */
  params: Record<string, string>;
}

function check<Value>(schema: ZodType<Value>, input: unknown): Value {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new Refusal(400, error.issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message)).join("; "));
}

/** An empty parameter, as in `?limit=`, counts as left out. */
export function readQuery<Value>(request: NextRequest, schema: ZodType<Value>): Value {
  return check(schema, Object.fromEntries([...request.nextUrl.searchParams].filter(([, value]) => value !== "")));
}

export async function readBody<Value>(request: NextRequest, schema: ZodType<Value>): Promise<Value> {
  let bytes = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      if ((bytes += chunk.length) > LARGEST_BODY_BYTES) throw new Refusal(413, `The body is over ${LARGEST_BODY_BYTES / 1000} kB.`);
      stream.enqueue(chunk);
    },
  });
  const body: unknown = await new Response(request.body?.pipeThrough(limit)).json().catch((error: unknown) => {
    throw error instanceof Refusal ? error : new Refusal(400, "The body is not JSON.");
  });
  return check(schema, body);
}

function failure(error: unknown): Response {
  if (error instanceof Refusal) return Response.json({ error: error.message }, { status: error.status });
  if (error instanceof Forbidden) return Response.json({ error: error.message }, { status: 403 });
  console.error(error);
  return Response.json({ error: "Thump could not answer. Its log says why." }, { status: 500 });
}

/** Turns what `produce` returns or throws into a response: a Response as it is, nothing as 204, anything else as JSON. */
export async function answer(produce: () => unknown): Promise<Response> {
  let response: Response;
  try {
    const value = await produce();
    response = value instanceof Response ? value : value === undefined ? new Response(null, { status: 204 }) : Response.json(value);
  } catch (error) {
    response = failure(error);
  }
  response.headers.set("Cache-Control", "no-store");
  return response;
}

/** As the worker last loaded them, so a change to the config holds from the next request. */
export const readGrants = async (): Promise<Grant[]> => (await readLoadedConfig(await store()))?.policy.access ?? [];

/** Null where the session has been signed out, or its groups no longer have a role. */
async function userOf({ user, sessionId, identity }: Admitted): Promise<User | null> {
  if (sessionId && (await hasSessionEnded(await store(), sessionId))) return null;
  const rights = identity ? rightsOf(await readGrants(), identity) : FULL_RIGHTS;
  if (!rights && !sessionId) throw new Forbidden(`The token "${user.name}" has no role. Give it one under access in the config.`);
  return rights && { ...user, ...rights };
}

/** It clears the cookie, which the pages would otherwise go on taking for a session. */
const sessionOver = (): Response =>
  Response.json({ error: NOT_SIGNED_IN.reason }, { status: 401, headers: { "Set-Cookie": `${SESSION_COOKIE}=; Path=/; Max-Age=0` } });

type Handler = (request: NextRequest, context: { params: Promise<unknown> }) => Promise<Response>;

/**
 * Wraps every handler but sign-in and the probes: checks Host, Origin, sign-in and role. Reading takes a viewer and writing an admin,
 * unless `least` says otherwise. A handler that lets responders in must check their teams, with `lib/access/permissions`.
 */
export const guarded =
  (handle: (call: Call) => unknown, least?: UserRole): Handler =>
  (request, context) =>
    answer(async () => {
      const admission = await admit(access, request);
      if ("status" in admission) throw new Refusal(admission.status, admission.reason);
      try {
        const { sessionId } = admission;
        const user = await userOf(admission);
        if (!user) return sessionOver();
        const needed = least ?? (["GET", "HEAD"].includes(request.method) ? "viewer" : "admin");
        if (!hasRole(user, needed)) throw new Forbidden(`This needs the role ${needed}, and you are ${describeRights(user)}.`);
        return await handle({ request, user, sessionId, params: ((await context.params) ?? {}) as Call["params"] });
      } catch (error) {
        // Drivers fail in many ways, so asking the store again is the surest way to tell an outage from a bug.
        const trouble = error instanceof Refusal || error instanceof Forbidden ? null : await storeTrouble();
        throw trouble ? new Refusal(503, trouble) : error;
      }
    });
