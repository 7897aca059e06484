import { once } from "node:events";
import { Socket } from "node:net";
import type { SendMailOptions } from "nodemailer";
import * as z from "zod";
import { oauthKeys, toOAuthClient } from "@/lib/config/oauth";
import { count, oneOf, oneOrMore, toggle } from "@/lib/config/values";
import type { TokenError, Tokens } from "@/lib/oauth/tokens";
import { plural } from "@/lib/text/quantities";
import { type Card, cardOf, clip } from "./card";
import { isLoopback } from "./http";
import { type Chart, DeliveryError, defineReceiver } from "./receiver";

const LONGEST_SUBJECT = 400;
const CHART_DEADLINE_MS = 60_000;

const address = z
  .string()
  .trim()
  .regex(/^[^\r\n]*[^\s@]@[^\s@][^\r\n]*$/, "must be an email address");

const schema = z
  .strictObject({
    host: z
      .string()
      .trim()
      .regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:]*)$/i, "must be a host name alone; the port has a key of its own")
      .describe("The SMTP server."),
    port: count
      .refine((port) => Number.isInteger(port) && port > 0 && port < 65_536, "must be from 1 to 65535")
      .default(587)
      .describe("Its port."),
    tls: oneOf(["starttls", "implicit", "off"])
      .optional()
      .describe("By default implicit on port 465, off on loopback, and otherwise starttls, which is required."),
    username: z.string().optional().describe("The user to sign in as."),
    password: z.string().optional().describe("That user's password."),
    oauth: oauthKeys.optional().describe("Signs that user in with OAuth 2 tokens, in place of a password."),
    from: address.describe("The sender."),
    to: oneOrMore(address).describe("The recipients."),
    chart: toggle.default(true).describe("Follows the first mail of a queue's incident with its chart, as a reply."),
  })
  .refine(({ username, password, oauth }) => oauth || !username === !password, "needs both username and password, or neither")
  .refine(({ username, password, oauth }) => !oauth || (username && !password), "needs a username and no password beside oauth");

type Settings = z.output<typeof schema>;
type OAuthKeys = z.output<typeof oauthKeys>;

/** What places a mail in its thread. */
interface Heading {
  subject: string;
  messageId: string;
  references: string[];
}

/** Tokens outlive a message, and go when their config is replaced. */
const tokensByConfig = new WeakMap<OAuthKeys, Tokens>();

/** Nodemailer can fetch tokens only by a refresh token or a Google key, and Microsoft 365's applications use client credentials. */
async function tokensFor(oauth: OAuthKeys): Promise<Tokens> {
  const { createTokens } = await import("@/lib/oauth/tokens");
  const proxy = isLoopback(new URL(oauth.token_url).hostname) ? false : undefined;
  const tokens = tokensByConfig.get(oauth) ?? createTokens(toOAuthClient(oauth), proxy);
  tokensByConfig.set(oauth, tokens);
  return tokens;
}

const noToken = ({ message, isRefusal }: TokenError): Promise<never> =>
  Promise.reject(new DeliveryError(message, isRefusal ? "settings" : "passing"));

function textOf({ headline, paragraphs, figures, items, place, links }: Card): string {
  const parts = [
    [headline],
    ...paragraphs.map((paragraph) => [paragraph]),
    figures.map(({ label, value }) => `${label}: ${value}`),
    items.map((item) => `- ${item}`),
    links.map(({ label, url }) => `${label}: ${url}`),
    [place],
  ];
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

const smtpFailure = z.object({ code: z.string().optional(), responseCode: z.number().optional() }).catch({});

/** The server's own words are left out, since they may repeat the credentials. */
function failure(error: unknown): DeliveryError {
  const { code = "unknown cause", responseCode } = smtpFailure.parse(error);
  if (code === "ETLS") return new DeliveryError("could not start TLS; if the server has none, set `tls: off`");
  if (!responseCode) return new DeliveryError(`no connection, or a certificate that is not trusted (${code})`);
  const refused = { EAUTH: "the sign-in", EENVELOPE: "the sender or recipients" }[code] ?? "the message";
  return new DeliveryError(
    `answered ${responseCode} to ${refused}`,
    responseCode < 500 ? "passing" : code === "EMESSAGE" ? "message" : "settings",
  );
}

async function transmit(mail: SendMailOptions, settings: Settings, signal: AbortSignal): Promise<void> {
  const { host, port, username, password, oauth, from, to } = settings;
  const { createTransport } = await import("nodemailer");
  const tokens = oauth && (await tokensFor(oauth));
  const tls = settings.tls ?? (port === 465 ? "implicit" : isLoopback(host) ? "off" : "starttls");
  const socket = new Socket();
  // Nodemailer's own timeouts are for idleness only, so a server that trickles would outlast them.
  const deadline = once(signal, "abort").then(() => {
    socket.destroy();
    throw new DeliveryError("no answer in time", "unanswered");
  });
  const accessToken = tokens && (await Promise.race([tokens.get().catch(noToken), deadline]));
  const transport = createTransport({
    host,
    port,
    socket,
    secure: tls === "implicit",
    requireTLS: tls === "starttls",
    ignoreTLS: tls === "off",
    auth: accessToken ? { type: "OAuth2", user: username, accessToken } : username ? { user: username, pass: password } : undefined,
  });
  const sending = transport.sendMail({ ...mail, from, to, headers: { "Auto-Submitted": "auto-generated" } }).catch((error: unknown) => {
    if (accessToken && smtpFailure.parse(error).code === "EAUTH") tokens.discard(accessToken);
    throw failure(error);
  });
  const { rejected } = await Promise.race([sending, deadline]);
  // The others have it, so it must not be sent again.
  if (rejected.length > 0) throw new DeliveryError(`refused ${plural(rejected.length, "recipient")}: ${rejected.join(", ")}`, "message");
}

/** A mail cannot be edited, and an alert must not wait, so its chart is a reply. Nothing waits for this, and it never rejects. */
async function replyWithChart({ subject, messageId, references }: Heading, chart: Chart, settings: Settings): Promise<void> {
  try {
    const png = await chart.draw();
    if (!png) return;
    const reply: SendMailOptions = {
      subject: `Re: ${subject}`,
      text: "The queue's depth, and its rates in and out, around the onset.\n",
      attachments: [{ filename: "chart.png", content: png, contentDisposition: "inline" }],
      messageId: messageId.replace("@", ".chart@"),
      inReplyTo: messageId,
      references: [...references, messageId],
      priority: "low",
    };
    await transmit(reply, settings, AbortSignal.timeout(CHART_DEADLINE_MS));
  } catch (error) {
    chart.failed(error);
  }
}

export const email = defineReceiver({
  schema,
  capabilities: { people: true },
  address: ({ to }) => to.toSorted(),
  spacingMs: 0,
  async send(message, settings, { publicUrl, signal, chart }) {
    const card = cardOf(message, publicUrl);
    const [{ incident, reason }, ...others] = message.reports;
    const heading: Heading = {
      subject: clip(`[Thump] ${card.headline}`, LONGEST_SUBJECT),
      messageId: `<${message.id}@thump>`,
      references: others.length === 0 ? [`<${incident}@thump>`] : [],
    };
    await transmit({ ...heading, text: textOf(card) }, settings, signal);
    if (chart && settings.chart && reason === "opened") void replyWithChart(heading, chart, settings);
    return undefined;
  },
});
