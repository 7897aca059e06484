import { validateHeaderName, validateHeaderValue } from "node:http";
import * as z from "zod";
import { DeliveryError, type Fault } from "./receiver";

const LONGEST_ANSWER_BYTES = 1_000_000;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$|CERT/;

export interface Answer {
  status: number;
  body: string;
  retryAfterSeconds: number | undefined;
}

function isHeader([name, value]: [string, string]): boolean {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    return true;
  } catch {
    return false;
  }
}

export const headers = z
  .record(z.string(), z.string().trim())
  .refine((given) => Object.entries(given).every(isHeader), "holds a name or value that HTTP does not allow in a header")
  .default({})
  .describe("Headers to add to each request, such as Authorization.");

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host);

export const withoutCredentials = (url: string): string => Object.assign(new URL(url), { username: "", password: "" }).href;

/** `Retry-After` is seconds or a date. */
function secondsUntil(retryAfter: unknown): number | undefined {
  if (typeof retryAfter !== "string") return undefined;
  const seconds = /^\d+(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return seconds > 0 ? seconds : undefined;
}

/** POSTs a body, which is JSON unless `extra` says otherwise, or GETs without one. Any status is an answer. */
export async function request(
  url: string,
  json: string | Buffer | undefined,
  signal: AbortSignal,
  extra: Record<string, string> = {},
): Promise<Answer> {
  const { default: axios, isAxiosError } = await import("axios");
  try {
    const { status, data, headers } = await axios.request<string>({
      url,
      method: json === undefined ? "GET" : "POST",
      // A buffer goes out byte for byte, as it was signed.
      data: json && Buffer.from(json),
      headers: { "User-Agent": "Thump", ...(json && { "Content-Type": "application/json; charset=utf-8" }), ...extra },
      signal,
      // A redirected POST would arrive as a GET with no body, and look delivered.
      maxRedirects: 0,
      maxContentLength: LONGEST_ANSWER_BYTES,
      responseType: "text",
      validateStatus: null,
      proxy: isLoopback(new URL(url).hostname) ? false : undefined,
    });
    return { status, body: data, retryAfterSeconds: secondsUntil(headers["retry-after"]) };
  } catch (error) {
    // An axios error holds the URL, which is a secret.
    if (signal.aborted) throw new DeliveryError("no answer in time", "unanswered");
    const code = (isAxiosError(error) && error.code) || "unknown cause";
    throw new DeliveryError(`no connection (${code})`, NEVER_CONNECTED.test(code) ? "passing" : "unanswered");
  }
}

const UNACCEPTABLE = [400, 413, 422];
/** A gateway gives these when it does not know what became of the request. */
const UNCERTAIN = [502, 504];
const LONGEST_QUOTE = 200;

function faultOf(status: number, dead: number[]): Fault {
  if (dead.includes(status)) return "settings";
  return UNACCEPTABLE.includes(status) ? "message" : UNCERTAIN.includes(status) ? "unanswered" : "passing";
}

/** A service's explanation, on one line and without any part of `secret`. */
export function quote(explanation: string | undefined, secret: string): string | undefined {
  const parts = secret.match(/[\w%-]{8,}/g) ?? [];
  const safe = parts.reduce((text, part) => text.replaceAll(part, "…"), explanation ?? "");
  return safe ? `"${safe.replace(/\s+/g, " ").trim().slice(0, LONGEST_QUOTE)}"` : undefined;
}

/**
 * Throws unless the answer is a success. `dead` lists the statuses by which this service says that the address is no good.
 * An `explanation` is repeated for a refusal. Otherwise only a code such as `channel_is_archived` is repeated from the body, since a server may echo the request.
 */
export function expectSuccess({ status, body, retryAfterSeconds }: Answer, dead: number[] = [], explanation?: string): void {
  if (status >= 200 && status < 300) return;
  const said = (status < 500 ? explanation : undefined) ?? /^[a-z]+(_[a-z]+){1,6}$/.exec(body)?.[0];
  const detail = status < 400 ? ", a redirect; configure the final address" : said ? ` ${said}` : "";
  throw new DeliveryError(`answered ${status}${detail}`, faultOf(status, dead), retryAfterSeconds);
}

/** The answer's JSON, if it has this shape. */
export function readAnswer<Shape>({ body }: Answer, shape: z.ZodType<Shape>): Shape | undefined {
  try {
    return shape.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** The body, unless it is JSON or a page. */
export const plainText = ({ body }: Answer): string | undefined => (/^\s*[<{[]/.test(body) ? undefined : body);
