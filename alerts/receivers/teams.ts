import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import { type Card, cardOf, clip } from "./card";
import { expectSuccess, plainText, quote, readAnswer, request, withoutCredentials } from "./http";
import { defineReceiver } from "./receiver";

/** Teams takes about 28 KB, and drops a larger card after it has answered 202. */
const MOST_BYTES = 24_000;
const LONGEST_TEXT = 700;
const LONGEST_URL = 2500;

const COLOURS: Record<Card["tone"], string> = { critical: "Attention", warning: "Warning", info: "Default", recovered: "Good" };

const refusal = z.object({ error: z.object({ code: z.string(), message: z.string().default("") }) });

/** A `TextRun`, unlike a `TextBlock` or a fact, is not read as Markdown. */
const run = (text: string, style?: object) => ({ type: "TextRun", text: clip(text, LONGEST_TEXT), ...style });
const line = (inlines: object[], spacing = "Default") => ({ type: "RichTextBlock", inlines, spacing });

function envelope(card: Card, id: string, details: object[]): string {
  const content = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.4",
    msteams: { width: "Full" },
    body: [
      { id, ...line([run(card.headline, { size: "Large", weight: "Bolder", color: COLOURS[card.tone] })]) },
      ...card.paragraphs.map((text) => line([run(text)])),
      ...details,
      line([run(card.place, { size: "Small", isSubtle: true })]),
    ],
    actions: card.links
      .filter(({ url }) => url.length <= LONGEST_URL)
      .map(({ label, url }) => ({ type: "Action.OpenUrl", title: label, url })),
  };
  return JSON.stringify({
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content }],
  });
}

export const teams = defineReceiver({
  schema: z.strictObject({ url: httpUrl.describe("The URL of a workflow that posts a webhook's card to a channel.") }),
  capabilities: { people: true },
  address: ({ url }) => [withoutCredentials(url)],
  spacingMs: 1000,
  async send(message, { url }, { publicUrl, signal }) {
    const card = cardOf(message, publicUrl);
    const details = [
      ...card.figures.map(({ label, value }) => line([run(`${label}: `, { weight: "Bolder" }), run(value)], "Small")),
      ...card.items.map((item) => line([run(`• ${item}`)], "Small")),
    ];
    while (details.length > 0 && Buffer.byteLength(envelope(card, message.id, details)) > MOST_BYTES) details.pop();
    const answer = await request(url, envelope(card, message.id, details), signal);
    const error = readAnswer(answer, refusal)?.error;
    // A workflow that is switched off, or a URL that is cut short, may get a 400. A card is never the cause: its shape is fixed.
    expectSuccess(answer, [400, 401, 403, 404], quote(error ? `${error.code}: ${error.message}` : plainText(answer), url));
    return undefined;
  },
});
