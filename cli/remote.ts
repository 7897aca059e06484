/** Reaches a running Thump through its API, for commands that otherwise read the store on this machine. */
import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import type { Db } from "@/lib/store/database";

export interface RemoteOptions {
  url?: string;
  token?: string;
}

export const withRemoteOptions = (command: Command): Command =>
  command
    .addOption(new Option("--url <url>", "A running Thump, in place of the store on this machine").env("THUMP_URL"))
    .addOption(new Option("--token <token>", "One of its THUMP_API_TOKENS").env("THUMP_API_TOKEN"));

/** Opens the store that a worker has written here; it never creates one. */
export async function withLocalStore<Result>(use: (db: Db) => Promise<Result>): Promise<Result> {
  const { openStore, storeFile } = await import("@/lib/store/database");
  const file = storeFile(process.env);
  if (!process.env.DATABASE_URL && !existsSync(file)) {
    throw new NoStore(`Thump has no store at ${file}. Run this where Thump runs, or set THUMP_DATA_DIR.`);
  }
  const db = await openStore(process.env);
  try {
    return await use(db);
  } finally {
    await db.destroy();
  }
}

export class NoStore extends Error {}

function baseOf(url: string): URL {
  const base = URL.parse(/^\w+:\/\//.test(url.trim()) ? url : `http://${url.trim()}`);
  if (!base || !/^https?:$/.test(base.protocol)) throw new Error("--url must be Thump's address, such as http://localhost:3000.");
  if (base.username || base.password) throw new Error("--url takes no password. Put one of THUMP_API_TOKENS in THUMP_API_TOKEN.");
  base.pathname = base.pathname.replace(/\/*(api\/v1\/*)?$/, "/");
  return base;
}

const ANSWER_WITHIN_MS = 30_000;

/** Asks for `path`, such as "api/v1/incidents". The deadline ends with the headers, so a long body may stream. */
export async function request({ url = "", token }: RemoteOptions, path: string, method = "GET", body?: unknown): Promise<Response> {
  const base = baseOf(url);
  const bearer = token?.trim();
  if (bearer && !/^[!-~]+$/.test(bearer)) throw new Error("The token has a space or another character that no token has.");
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), ANSWER_WITHIN_MS);
  try {
    return await fetch(new URL(path, base), {
      method,
      headers: { "Content-Type": "application/json", ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: deadline.signal,
    });
  } catch (error) {
    const { cause } = error as { cause?: { code?: string } };
    throw new Error(
      `Cannot reach Thump at ${base.origin}: ${deadline.signal.aborted ? "no answer in 30 s" : (cause?.code ?? "no connection")}.`,
    );
  } finally {
    clearTimeout(timer);
  }
}

/** A printable error for an unexpected answer. */
export async function refusal(response: Response): Promise<Error> {
  const { error } = ((await response.json().catch(() => null)) ?? {}) as { error?: unknown };
  const { origin } = new URL(response.url);
  if (response.status === 401) return new Error(`${origin} wants a token: put one of its THUMP_API_TOKENS in THUMP_API_TOKEN.`);
  return new Error(typeof error === "string" ? error : `${origin} answered ${response.status}, but not as Thump's API does. Check --url.`);
}

/** Calls `/api/v1/<path>` with JSON both ways. */
export async function callApi<Answer>(remote: RemoteOptions, path: string, method = "GET", body?: unknown): Promise<Answer> {
  const response = await request(remote, `api/v1/${path}`, method, body);
  if (response.status === 204) return undefined as Answer;
  if (!response.ok || !response.headers.get("content-type")?.includes("json")) throw await refusal(response);
  return (await response.json()) as Answer;
}
