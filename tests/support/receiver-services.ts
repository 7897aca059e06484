/** Stand-ins for the hosted services. Each refuses what its service's documentation says that it refuses. */
import * as z from "zod";
import type { Behaviour, Received, Reply } from "./receiver";

const text = (most: number) => z.string().min(1).max(most);
const plain = (most: number) => z.strictObject({ type: z.literal("plain_text"), text: text(most), emoji: z.boolean().optional() });
const anyText = (most: number) =>
  z.union([plain(most), z.strictObject({ type: z.literal("mrkdwn"), text: text(most), verbatim: z.boolean() })]);

const slackButton = z.object({ type: z.literal("button"), action_id: text(255), value: text(2000), text: z.object({ text: text(75) }) });

export const slackMessage = z.object({
  text: text(4000),
  blocks: z
    .array(
      z.union([
        z.strictObject({ type: z.literal("header"), block_id: text(255).optional(), text: plain(150) }),
        z.strictObject({ type: z.literal("section"), text: anyText(3000) }),
        z.strictObject({ type: z.literal("section"), fields: z.array(anyText(2000)).min(1).max(10) }),
        z.strictObject({ type: z.literal("actions"), elements: z.array(slackButton).min(1).max(25) }),
        z.strictObject({ type: z.literal("image"), slack_file: z.strictObject({ id: z.string() }), alt_text: text(2000) }),
        z.strictObject({ type: z.literal("context"), elements: z.array(anyText(3000)).min(1).max(10) }),
      ]),
    )
    .max(50),
});

/** Answers 429 to a request that comes while `most` others are less than `windowMs` old. */
function limited(most: number, windowMs: number, refusal: Reply, answer: Behaviour): Behaviour {
  let recent: number[] = [];
  return (request) => {
    recent = recent.filter((at) => request.at - at < windowMs);
    if (recent.length >= most) return refusal;
    recent.push(request.at);
    return answer(request);
  };
}

const SLACK_BUSY = { status: 429, body: "rate_limited", headers: { "Retry-After": "1" } };

export const slackWebhook = (): Behaviour =>
  limited(1, 900, SLACK_BUSY, ({ json }) =>
    slackMessage.safeParse(json).success ? { status: 200, body: "ok" } : { status: 400, body: "invalid_blocks" },
  );

/** `posts` is the channel as people would see it. */
export function slackApi(token: string) {
  const posts: (Received["json"] & { ts: string })[] = [];
  const no = (error: string) => ({ status: 200, body: { ok: false, error } });
  const behaviour = limited(50, 60_000, SLACK_BUSY, ({ url, json, headers }) => {
    if (headers.authorization !== `Bearer ${token}`) return no("invalid_auth");
    if (!slackMessage.safeParse(json).success) return no("invalid_blocks");
    if (url.endsWith("/chat.postMessage")) {
      const ts = `${Date.now()}.${posts.length}`;
      posts.push({ ...json, ts });
      return { status: 200, body: { ok: true, channel: "C01", ts } };
    }
    // Unlike posting, editing takes only the channel's ID.
    if (json.channel !== "C01") return no("channel_not_found");
    const post = posts.find(({ ts }) => ts === json.ts);
    return post ? { status: 200, body: { ok: true, channel: "C01", ts: Object.assign(post, json).ts } } : no("message_not_found");
  });
  return { behaviour, posts };
}

const pagerEvent = z.intersection(
  z.object({ routing_key: z.string().length(32), dedup_key: text(255) }),
  z.union([
    z.object({ event_action: z.enum(["acknowledge", "resolve"]) }),
    z.object({
      event_action: z.literal("trigger"),
      links: z.array(z.object({ href: z.url(), text: z.string() })),
      payload: z.object({ summary: text(1024), source: text(255), severity: z.enum(["critical", "error", "warning", "info"]) }),
    }),
  ]),
);

/** `alerts` holds the state of each alert that is not resolved. */
export function pagerDuty() {
  const alerts = new Map<string, "triggered" | "acknowledged">();
  const behaviour = limited(120, 60_000, { status: 429 }, ({ json, text: body }) => {
    if (Buffer.byteLength(body) > 512_000 || !pagerEvent.safeParse(json).success) return { status: 400, body: { status: "invalid event" } };
    const known = alerts.has(json.dedup_key);
    if (json.event_action === "resolve") alerts.delete(json.dedup_key);
    if (json.event_action === "trigger" && !known) alerts.set(json.dedup_key, "triggered");
    if (json.event_action === "acknowledge" && known) alerts.set(json.dedup_key, "acknowledged");
    return { status: 202, body: { status: "success", dedup_key: json.dedup_key } };
  });
  return { behaviour, alerts };
}

const teamsMessage = z.object({
  type: z.literal("message"),
  attachments: z.tuple([
    z.object({
      contentType: z.literal("application/vnd.microsoft.card.adaptive"),
      content: z.object({
        type: z.literal("AdaptiveCard"),
        version: z.string().regex(/^1\.[0-4]$/),
        body: z.array(z.object({})).min(1),
      }),
    }),
  ]),
});

export const teamsWorkflow =
  (): Behaviour =>
  ({ json, text: body }) => ({
    status: Buffer.byteLength(body) > 28_000 ? 413 : teamsMessage.safeParse(json).success ? 202 : 400,
  });

const discordEmbed = z
  .object({
    title: text(256),
    description: text(4096),
    fields: z.array(z.object({ name: text(256), value: text(1024) })).max(25),
    footer: z.object({ text: text(2048) }),
  })
  .refine(
    ({ title, description, fields, footer }) => [title, description, footer.text, ...fields.flatMap(Object.values)].join("").length <= 6000,
  );

const discordMessage = z.object({ content: z.string().max(2000), embeds: z.array(discordEmbed).min(1).max(10) });

export const discordWebhook = (): Behaviour =>
  limited(5, 2000, { status: 429, body: { retry_after: 0.4 } }, ({ url, json }) => {
    if (!url.includes("wait=true")) return { status: 204 };
    return discordMessage.safeParse(json).success ? { status: 200, body: { id: "1" } } : { status: 400, body: { code: 50035 } };
  });
