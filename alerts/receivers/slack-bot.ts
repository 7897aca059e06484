import * as z from "zod";
import { httpUrl, toggle } from "@/lib/config/values";
import type { Message } from "@/lib/engine/notify/message";
import { cardOf } from "./card";
import { mentionsFor } from "./mentions";
import { defineReceiver } from "./receiver";
import { callSlack } from "./slack-api";
import { type SlackBody, slackBody, slackMentionKeys } from "./slack-blocks";
import { buttonsFor } from "./slack-buttons";
import { addChart, editPost } from "./slack-post";

const schema = z.strictObject({
  token: z
    .string()
    .trim()
    .regex(/^[\w.-]+$/, "must be a bot token, which starts with xoxb-")
    .describe("A bot token with the chat:write scope."),
  app_token: z
    .string()
    .trim()
    .regex(/^xapp-[\w.-]+$/, "must be an app-level token, which starts with xapp-")
    .optional()
    .describe("An app-level token with the connections:write scope. It gives messages their buttons, and makes /thump answer."),
  channel: z.string().trim().min(1).describe("The channel's ID or name. Invite the bot to it."),
  chart: toggle.default(true).describe("Adds a chart to a queue's message. It needs the files:write scope."),
  api_url: httpUrl.default("https://slack.com/api").describe("The Web API's address, for GovSlack or a gateway."),
  ...slackMentionKeys,
});

export type SlackBotSettings = z.output<typeof schema>;

/** The incident's own message, which has the buttons. Replies in its thread have only links. */
function postOf(message: Message, settings: SlackBotSettings, publicUrl: string, mentioning: boolean): SlackBody {
  const card = cardOf(message, publicUrl);
  const buttons = settings.app_token ? buttonsFor(message) : [];
  const links = card.links.flatMap((link) => {
    if (buttons.length === 0) return link;
    return link.label === "Silence" ? [] : link.label === "Acknowledge" ? { ...link, label: "Incident" } : link;
  });
  return slackBody({ ...card, links }, message.id, mentioning ? mentionsFor(card, settings) : [], buttons);
}

export const slackBot = defineReceiver({
  schema,
  capabilities: { people: true, updates: true },
  address: ({ api_url, channel }) => [api_url, channel],
  // chat.update takes about 50 calls a minute.
  spacingMs: 1200,
  async send(message, settings, { publicUrl, signal, thread, chart }) {
    const [report] = message.reports;
    if (thread) {
      const present = postOf({ ...message, reports: [{ ...report, reason: "updated" }] }, settings, publicUrl, false);
      // The edit goes first, since doing it twice does no harm.
      const handle = await editPost(thread, present, settings, signal);
      if (handle) {
        const [channel, ts] = handle.split(" ");
        const card = cardOf(message, publicUrl);
        const reply = {
          ...slackBody(card, message.id, mentionsFor(card, settings)),
          channel,
          thread_ts: ts,
          reply_broadcast: card.urgency !== "info",
        };
        if (report.reason !== "updated") await callSlack("chat.postMessage", reply, settings, signal);
        return handle;
      }
    }
    const body = postOf(message, settings, publicUrl, true);
    const { channel, ts } = (await callSlack("chat.postMessage", { ...body, channel: settings.channel }, settings, signal)) ?? {};
    if (!channel || !ts) return undefined;
    if (chart && settings.chart) void addChart({ channel, ts, body }, chart, settings);
    return `${channel} ${ts}`;
  },
});
