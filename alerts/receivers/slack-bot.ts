import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import { cardOf } from "./card";
import { expectSuccess, readAnswer, request } from "./http";
import { mentionsFor } from "./mentions";
import { DeliveryError, type Fault, defineReceiver } from "./receiver";
import { slackBody, slackMentionKeys } from "./slack-blocks";

const schema = z.strictObject({
  token: z
    .string()
    .trim()
    .regex(/^[\w.-]+$/, "must be a bot token, which starts with xoxb-")
    .describe("A bot token with the chat:write scope."),
  channel: z.string().trim().min(1).describe("The channel's ID or name. Invite the bot to it."),
  api_url: httpUrl.default("https://slack.com/api").describe("The Web API's address, for GovSlack or a gateway."),
  ...slackMentionKeys,
});

const answerShape = z.object({
  ok: z.boolean(),
  error: z.string().optional(),
  ts: z.string().optional(),
  channel: z.string().optional(),
});

const UNEDITABLE = /^(message_not_found|cant_update_message|edit_window_closed|channel_not_found|is_archived|is_inactive)$/;

function faultOf(error: string): Fault {
  if (/^(invalid_blocks|invalid_blocks_format|msg_too_long|msg_blocks_too_long|no_text)$/.test(error)) return "message";
  return /auth|token|scope|channel|account_inactive|is_archived|restricted_action|no_permission/.test(error) ? "settings" : "passing";
}

/** Slack says no with a 200. An error that `tolerated` matches gives null. */
async function call(method: string, body: object, { api_url, token }: z.output<typeof schema>, signal: AbortSignal, tolerated?: RegExp) {
  const answer = await request(`${api_url.replace(/\/+$/, "")}/${method}`, JSON.stringify(body), signal, {
    Authorization: `Bearer ${token}`,
  });
  expectSuccess(answer);
  const said = readAnswer(answer, answerShape);
  if (said?.ok) return said;
  const error = /^[a-z_]{1,60}$/.exec(said?.error ?? "")?.[0];
  if (!error) throw new DeliveryError("answered, but not as Slack does");
  if (tolerated?.test(error)) return null;
  throw new DeliveryError(`answered ${error}`, faultOf(error), answer.retryAfterSeconds);
}

export const slackBot = defineReceiver({
  schema,
  capabilities: { people: true, updates: true },
  address: ({ api_url, channel }) => [api_url, channel],
  // chat.update takes about 50 calls a minute.
  spacingMs: 1200,
  async send(message, settings, { publicUrl, signal, thread }) {
    const card = cardOf(message, publicUrl);
    const body = slackBody(card, message.id, mentionsFor(card, settings));
    const [report] = message.reports;
    if (thread) {
      const [channel, ts] = thread.split(" ");
      const present = cardOf({ ...message, reports: [{ ...report, reason: "updated" }] }, publicUrl);
      // The edit goes first, since doing it twice does no harm.
      if (await call("chat.update", { ...slackBody(present, message.id, []), channel, ts }, settings, signal, UNEDITABLE)) {
        const reply = { ...body, channel, thread_ts: ts, reply_broadcast: card.urgency !== "info" };
        if (report.reason !== "updated") await call("chat.postMessage", reply, settings, signal);
        return thread;
      }
    }
    const posted = await call("chat.postMessage", { ...body, channel: settings.channel }, settings, signal);
    return posted?.channel && posted.ts && `${posted.channel} ${posted.ts}`;
  },
});
