import type { NextRequest } from "next/server";
import type { ZodType } from "zod";
import { NOT_SIGNED_IN, type User, admit } from "@/lib/access/admit";
import { readAccess } from "@/lib/access/settings";
import { hasSessionEnded } from "@/lib/store/sessions";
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

type Handler = (request: NextRequest, context: { params: Promise<unknown> }) => Promise<Response>;

/** Wraps every handler but sign-in and the probes: checks Host, Origin and sign-in. */
export const guarded =
  (handle: (call: Call) => unknown): Handler =>
  (request, context) =>
    answer(async () => {
      const admission = await admit(access, request);
      if ("status" in admission) throw new Refusal(admission.status, admission.reason);
      try {
        const { user, sessionId } = admission;
        if (sessionId && (await hasSessionEnded(await store(), sessionId))) throw new Refusal(NOT_SIGNED_IN.status, NOT_SIGNED_IN.reason);
        return await handle({ request, user, sessionId, params: ((await context.params) ?? {}) as Call["params"] });
      } catch (error) {
        // Drivers fail in many ways, so asking the store again is the surest way to tell an outage from a bug.
        const trouble = error instanceof Refusal ? null : await storeTrouble();
        throw trouble ? new Refusal(503, trouble) : error;
      }
    });
