import * as z from "zod";
import { expectSuccess, readAnswer, request } from "./http";
import { DeliveryError, type Fault } from "./receiver";

export interface SlackAccess {
  api_url: string;
  token: string;
}

const answerShape = z.object({
  ok: z.boolean(),
  error: z.string().optional(),
  ts: z.string().optional(),
  channel: z.string().optional(),
  upload_url: z.url().optional(),
  file_id: z.string().optional(),
});

function faultOf(error: string): Fault {
  if (/^(invalid_blocks|invalid_blocks_format|msg_too_long|msg_blocks_too_long|no_text)$/.test(error)) return "message";
  return /auth|token|scope|channel|account_inactive|is_archived|restricted_action|no_permission/.test(error) ? "settings" : "passing";
}

/** Slack says no with a 200. An error that `tolerated` matches gives null. Some methods take only a form, and no JSON. */
export async function callSlack(
  method: string,
  body: object | URLSearchParams,
  { api_url, token }: SlackAccess,
  signal: AbortSignal,
  tolerated?: RegExp,
): Promise<z.output<typeof answerShape> | null> {
  const isForm = body instanceof URLSearchParams;
  const answer = await request(`${api_url.replace(/\/+$/, "")}/${method}`, isForm ? body.toString() : JSON.stringify(body), signal, {
    Authorization: `Bearer ${token}`,
    ...(isForm && { "Content-Type": "application/x-www-form-urlencoded" }),
  });
  expectSuccess(answer);
  const said = readAnswer(answer, answerShape);
  if (said?.ok) return said;
  const error = /^[a-z_]{1,60}$/.exec(said?.error ?? "")?.[0];
  if (!error) throw new DeliveryError("answered, but not as Slack does");
  if (tolerated?.test(error)) return null;
  throw new DeliveryError(`answered ${error}`, faultOf(error), answer.retryAfterSeconds);
}
