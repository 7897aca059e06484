import * as z from "zod";
import { httpUrl, refuse } from "@/lib/config/values";
import { type Card, cardOf, clip } from "./card";
import { expectSuccess, readAnswer, request, withoutCredentials } from "./http";
import { mentionKeys, mentionsFor } from "./mentions";
import { defineReceiver } from "./receiver";

/** In characters, chosen so that a full embed stays within Discord's 6,000 in all. */
const MOST = { content: 2000, title: 256, description: 4096, fields: 6, fieldName: 50, fieldValue: 100, footer: 700, links: 2500 };

const COLOURS: Record<Card["tone"], number> = { critical: 0xdc2626, warning: 0xf59e0b, info: 0x6b7280, recovered: 0x16a34a };

const mention = z.string().transform((typed, context) => {
  const name = typed.trim().replace(/^<?@?|>$/g, "");
  if (name === "here" || name === "everyone") return `@${name}`;
  return /^&?\d{5,}$/.test(name) ? `<@${name}>` : refuse(context, "is not here, everyone, a user's ID, or & and a role's ID");
});

/** The colon is for addresses and emoji codes, which Discord would turn into links and pictures. */
const escape = (text: string) => text.replace(/[\\*_~`|<>[\]@]|:(?=\S)|^[-#]/g, "\\$&");

function embed(card: Card, id: string) {
  let length = 0;
  const links = card.links
    .map(({ label, url }) => `[${label}](${url.replaceAll("(", "%28").replaceAll(")", "%29")})`)
    .filter((link) => (length += link.length + 3) <= MOST.links)
    .join(" · ");
  const text = [...card.paragraphs, ...card.items.map((item) => `• ${item}`)].map(escape).join("\n");
  return {
    title: clip(escape(card.headline), MOST.title),
    description: `${clip(text, MOST.description - links.length - 2)}\n\n${links}`,
    color: COLOURS[card.tone],
    fields: card.figures.slice(0, MOST.fields).map(({ label, value }) => ({
      name: clip(escape(label), MOST.fieldName),
      value: clip(escape(value), MOST.fieldValue),
      inline: true,
    })),
    // A footer is not read as Markdown.
    footer: { text: clip(`${card.place} · ${id}`, MOST.footer) },
  };
}

export const discord = defineReceiver({
  schema: z.strictObject({
    url: httpUrl.describe("The webhook's URL."),
    ...mentionKeys(mention, "Who to mention: here, everyone, users' IDs, or & and a role's ID."),
  }),
  capabilities: { people: true },
  address: ({ url }) => [withoutCredentials(url)],
  spacingMs: 1000,
  async send(message, settings, { publicUrl, signal }) {
    const card = cardOf(message, publicUrl);
    const mentions = mentionsFor(card, settings);
    const ids = (pattern: RegExp) => mentions.flatMap((one) => pattern.exec(one)?.[1] ?? []);
    // Names go only into the embed, where nothing mentions anybody.
    const body = {
      content: clip(mentions.join(" "), MOST.content),
      embeds: [embed(card, message.id)],
      allowed_mentions: {
        parse: mentions.some((one) => one.startsWith("@")) ? ["everyone"] : [],
        users: ids(/^<@(\d+)/),
        roles: ids(/^<@&(\d+)/),
      },
    };
    // Without `wait`, Discord answers before it knows whether the message was saved.
    const url = new URL(settings.url);
    url.searchParams.set("wait", "true");
    const answer = await request(url.href, JSON.stringify(body), signal);
    const retryAfterSeconds = readAnswer(answer, z.object({ retry_after: z.number() }))?.retry_after ?? answer.retryAfterSeconds;
    expectSuccess({ ...answer, retryAfterSeconds }, [401, 403, 404]);
    return undefined;
  },
});
