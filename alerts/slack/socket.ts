/** Socket Mode: Slack sends clicks and commands down connections that Thump opens, so Thump needs no public address. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger as SlackLogger, SocketModeClient } from "@slack/socket-mode";
import type { Logger } from "pino";
import { isLoopback } from "@/alerts/receivers/http";

export interface Envelope {
  type: string;
  body: unknown;
  /** Slack wants this within 3 s. For a command it carries the answer. */
  ack(answer?: object): Promise<void>;
}

export interface SocketOptions {
  apiUrl: string;
  appToken: string;
  log: Logger;
  onEnvelope(envelope: Envelope): void;
}

/** Slack closes each connection every few hours, and does not keep a click for later. The other takes it meanwhile. */
const CONNECTIONS = 2;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;
const OPEN_DEADLINE_MS = 10_000;

/** The library's own reconnection gives up for good on a network error, so it is off, and each connection has a client of its own. */
async function newClient({ apiUrl, appToken }: SocketOptions): Promise<SocketModeClient> {
  const [{ SocketModeClient, LogLevel }, { EnvHttpProxyAgent }] = await Promise.all([import("@slack/socket-mode"), import("undici")]);
  const nothing = () => {};
  // Its lines can hold the socket's address, which is a secret.
  const logger: SlackLogger = {
    debug: nothing,
    info: nothing,
    warn: nothing,
    error: nothing,
    setLevel: nothing,
    setName: nothing,
    getLevel: () => LogLevel.ERROR,
  };
  return new SocketModeClient({
    appToken,
    logger,
    autoReconnectEnabled: false,
    dispatcher: isLoopback(new URL(apiUrl).hostname) ? undefined : new EnvHttpProxyAgent(),
    clientOptions: { slackApiUrl: apiUrl, timeout: OPEN_DEADLINE_MS, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true },
  });
}

/** Slack's word for a refusal, such as `invalid_auth`. */
const reasonOf = (error: unknown): string =>
  /^[a-z_]{1,60}$/.exec((error as { data?: { error?: string } })?.data?.error ?? "")?.[0] ?? "no connection";

/** Connects, and resolves once the connection has ended. Rejects if it could not be made. */
async function connectOnce(options: SocketOptions, signal: AbortSignal, onConnected: () => void): Promise<void> {
  const client = await newClient(options);
  if (signal.aborted) return;
  const close = () => void client.disconnect();
  signal.addEventListener("abort", close);
  try {
    client.on("slack_event", options.onEnvelope);
    const ended = new Promise((resolve) => client.once("disconnected", resolve));
    await client.start();
    onConnected();
    await ended;
  } finally {
    signal.removeEventListener("abort", close);
  }
}

/** Stays connected until `signal` aborts. */
export function listenToSlack(options: SocketOptions, signal: AbortSignal): void {
  const { log } = options;
  let logged = "";
  function report(level: "info" | "warn", line: string): void {
    if (line !== logged && !signal.aborted) log[level]((logged = line));
  }
  async function stayConnected(): Promise<void> {
    for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted; pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * pauseMs)) {
      await connectOnce(options, signal, () => {
        pauseMs = FIRST_PAUSE_MS;
        report("info", "Taking clicks and commands from Slack.");
      }).catch((error: unknown) =>
        report("warn", `Cannot take clicks and commands from Slack (${reasonOf(error)}). Alerts are not affected.`),
      );
      await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }
  for (let opened = 0; opened < CONNECTIONS; opened++) void stayConnected();
}
