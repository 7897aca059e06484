/** Reads what comes down the socket, and answers it. */
import type { Logger } from "pino";
import * as z from "zod";
import { DEADLINE_MS } from "@/alerts/delivery/send";
import { callSlack } from "@/alerts/receivers/slack-api";
import { slackBody, slackLine } from "@/alerts/receivers/slack-blocks";
import type { SlackBotSettings } from "@/alerts/receivers/slack-bot";
import { BUTTON_IDS } from "@/alerts/receivers/slack-buttons";
import { slackRights } from "@/lib/access/rights";
import type { Policy } from "@/lib/config/policy";
import type { Db } from "@/lib/store/db";
import { type Reply, actOnClick } from "./actions";
import { answerCommand } from "./commands";
import type { Envelope } from "./socket";

export interface SlackContext {
  db: Db;
  settings: SlackBotSettings;
  policy: Policy;
  publicUrl: string;
  log: Logger;
}

const clickShape = z.object({
  user: z.object({ id: z.string(), name: z.string().optional(), username: z.string().optional() }),
  container: z.object({ channel_id: z.string(), message_ts: z.string() }),
  actions: z.tuple([z.object({ action_id: z.enum(BUTTON_IDS), value: z.string(), action_ts: z.string() })]),
});

const commandShape = z.object({ text: z.string() });

const NOT_SAVED: Reply = { to: "user", text: "Thump cannot reach its store, so nothing was changed. Try again in a moment." };

/** Clicks take turns, so that a repeat finds what the first one did. */
let turns: Promise<Reply> = Promise.resolve(null);

async function onClick(
  { user, container, actions: [action] }: z.output<typeof clickShape>,
  { db, settings, policy, log }: SlackContext,
): Promise<void> {
  const click = {
    id: `${user.id} ${action.action_id} ${action.value} ${action.action_ts}`,
    button: action.action_id,
    incident: action.value,
    user: { id: user.id, name: user.name || user.username || user.id },
    rights: slackRights(policy.access ?? [], user.id),
  };
  const reply = await (turns = turns
    .then(() => actOnClick(db, click))
    .catch((error: Error) => {
      log.warn(`Could not save a click from Slack: ${error.message}`);
      return NOT_SAVED;
    }));
  if (!reply) return;
  const [method, place] =
    reply.to === "thread" ? ["chat.postMessage", { thread_ts: container.message_ts }] : ["chat.postEphemeral", { user: user.id }];
  await callSlack(
    method,
    { ...slackLine(reply.text), channel: container.channel_id, ...place },
    settings,
    AbortSignal.timeout(DEADLINE_MS),
  );
}

const answerTo = (text: string, { db, publicUrl }: SlackContext): Promise<object> =>
  answerCommand(db, text, publicUrl).then(
    (card) => slackBody(card, "answer", []),
    () => slackLine("Thump cannot read its store. Try again in a moment."),
  );

/** Never rejects. A click is carried out even if its connection has dropped, and Slack cannot be told that it came. */
export async function onEnvelope({ type, body, ack }: Envelope, context: SlackContext): Promise<void> {
  const command = type === "slash_commands" ? commandShape.safeParse(body).data : undefined;
  const click = type === "interactive" ? clickShape.safeParse(body).data : undefined;
  const results = await Promise.allSettled([command ? answerTo(command.text, context).then(ack) : ack(), click && onClick(click, context)]);
  for (const result of results)
    if (result.status === "rejected") context.log.warn(`Could not answer in Slack: ${(result.reason as Error).message}`);
}
