import * as z from "zod";
import { refuse } from "@/lib/config/values";
import { type Card, clip } from "./card";
import { mentionKeys } from "./mentions";

/** Slack's limits, in characters. `text` may be longer when posting, but not when editing. */
const MOST = { header: 150, section: 3000, field: 2000, fields: 10, text: 4000, blockId: 255 };

const MARKS: Record<Card["tone"], string> = { critical: "🔴", warning: "🟠", info: "ℹ️", recovered: "✅" };

const mention = z.string().transform((typed, context) => {
  const name = typed.trim().replace(/^<?(!subteam\^|[@!])?|>$/g, "");
  if (["here", "channel", "everyone"].includes(name)) return `<!${name}>`;
  if (/^[UW][A-Z0-9]{2,}$/.test(name)) return `<@${name}>`;
  if (/^S[A-Z0-9]{2,}$/.test(name)) return `<!subteam^${name}>`;
  return refuse(context, "is not here, channel, a member ID (U…) or a user group ID (S…); Slack does not look up names");
});

export const slackMentionKeys = mentionKeys(mention, "Who to mention: here, channel, member IDs or user group IDs.");

const escape = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const phoneText = (text: string) => clip(escape(text), MOST.text).replace(/&[a-z]*…$/, "…");
const plain = (text: string, most: number) => ({ type: "plain_text", text: clip(text, most), emoji: false });
const section = (text: string) => ({ type: "section", text: plain(text, MOST.section) });
const markup = (text: string) => ({ type: "section", text: { type: "mrkdwn", text, verbatim: true } });

/** As few sections as hold these parts whole. */
function packed(parts: string[], separator: string): string[] {
  const texts: string[] = [];
  for (const part of parts) {
    const last = texts.at(-1);
    if (last && last.length + separator.length + part.length <= MOST.section) texts[texts.length - 1] = last + separator + part;
    else texts.push(part);
  }
  return texts;
}

export interface SlackBody {
  text: string;
  blocks: object[];
}

const AS_TYPED = { mrkdwn: false, parse: "none", unfurl_links: false };

/** One sentence, in which names stay text. */
export const slackLine = (text: string): SlackBody => ({ ...AS_TYPED, text: phoneText(text), blocks: [section(text)] });

/** The image goes last but one, above the line that says where. */
export function withImage(body: SlackBody, file: string): SlackBody {
  const image = { type: "image", slack_file: { id: file }, alt_text: "The queue's depth, and its rates in and out, around the onset" };
  return { ...body, blocks: body.blocks.toSpliced(-1, 0, image) };
}

/** Names go only into `plain_text`, and escaped into the top-level `text` that phones show. */
export function slackBody(card: Card, id: string, mentions: string[], buttons: object[] = []): SlackBody {
  const links = card.links.map(({ label, url }) => `<${escape(url).replaceAll("|", "%7C")}|${label}>`);
  const fields = card.figures.slice(0, MOST.fields).map(({ label, value }) => plain(`${label}\n${value}`, MOST.field));
  return {
    text: phoneText([card.headline, ...card.paragraphs, ...card.items].join("\n")),
    ...AS_TYPED,
    blocks: [
      { type: "header", block_id: clip(id, MOST.blockId), text: plain(`${MARKS[card.tone]} ${card.headline}`, MOST.header) },
      ...card.paragraphs.map(section),
      ...(fields.length > 0 ? [{ type: "section", fields }] : []),
      ...packed(
        card.items.map((item) => `• ${item}`),
        "\n",
      ).map(section),
      ...packed([...mentions, ...links.filter((link) => link.length <= MOST.section)], " · ").map(markup),
      ...(buttons.length > 0 ? [{ type: "actions", elements: buttons }] : []),
      { type: "context", elements: [plain(card.place, MOST.field)] },
    ],
  };
}
