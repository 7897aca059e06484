import { once } from "node:events";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { oauthKeys, toOAuthClient } from "@/lib/config/oauth";
import { count, oneOf, oneOrMore, toggle } from "@/lib/config/values";
import type { TokenError, Tokens } from "@/lib/oauth/tokens";
import { plural } from "@/lib/text/quantities";
import { type Card, cardOf, clip } from "./card";
import { isLoopback } from "./http";
import { type Chart, DeliveryError, defineReceiver } from "./receiver";

const LONGEST_SUBJECT = 400;
/** A mail cannot be edited, so its chart is drawn first, and left out if that takes longer than this. */
const CHART_WAIT_MS = 2000;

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
    chart: toggle.default(true).describe("Adds a chart to a queue's mail."),
  })
  .refine(({ username, password, oauth }) => oauth || !username === !password, "needs both username and password, or neither")
  .refine(({ username, password, oauth }) => !oauth || (username && !password), "needs a username and no password beside oauth");

type OAuthKeys = z.output<typeof oauthKeys>;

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

async function chartPart({ draw, failed }: Chart) {
  const png = await Promise.race([draw().catch(failed), sleep(CHART_WAIT_MS, null, { ref: false })]);
  return png ? [{ filename: "chart.png", content: png, contentDisposition: "inline" as const }] : [];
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

export const email = defineReceiver({
  schema,
  capabilities: { people: true },
  address: ({ to }) => to.toSorted(),
  spacingMs: 0,
  async send(message, { host, port, username, password, oauth, from, to, ...settings }, { publicUrl, signal, chart }) {
    const drawing = chart && settings.chart ? chartPart(chart) : [];
    const { createTransport } = await import("nodemailer");
    const tokens = oauth && (await tokensFor(oauth));
    const tls = settings.tls ?? (port === 465 ? "implicit" : isLoopback(host) ? "off" : "starttls");
    const card = cardOf(message, publicUrl);
    const attachments = await drawing;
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
    const mail = {
      from,
      to,
      subject: clip(`[Thump] ${card.headline}`, LONGEST_SUBJECT),
      text: textOf(card),
      attachments,
      messageId: `<${message.id}@thump>`,
      references: message.reports.length === 1 ? `<${message.reports[0].incident}@thump>` : undefined,
      headers: { "Auto-Submitted": "auto-generated" },
    };
    const sending = transport.sendMail(mail).catch((error: unknown) => {
      if (accessToken && smtpFailure.parse(error).code === "EAUTH") tokens.discard(accessToken);
      throw failure(error);
    });
    const { rejected } = await Promise.race([sending, deadline]);
    // The others have it, so it must not be sent again.
    if (rejected.length > 0) throw new DeliveryError(`refused ${plural(rejected.length, "recipient")}: ${rejected.join(", ")}`, "message");
    return undefined;
  },
});
