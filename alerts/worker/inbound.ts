/** What comes back from receivers: clicks and commands from Slack, and acknowledgements from PagerDuty. */
import { setTimeout as sleep } from "node:timers/promises";
import { linkBase } from "@/alerts/delivery/send";
import { fetchAcknowledgements } from "@/alerts/pagerduty/acknowledgements";
import type { PagerDutySettings } from "@/alerts/receivers/pagerduty";
import type { DeliveryError } from "@/alerts/receivers/receiver";
import type { SlackBotSettings } from "@/alerts/receivers/slack-bot";
import { onEnvelope } from "@/alerts/slack/envelopes";
import { listenToSlack } from "@/alerts/slack/socket";
import type { ReceiverConfig } from "@/lib/config/config";
import type { Lease } from "@/lib/store/leases/lease";
import type { WorkerContext } from "./job";

const ROUND_SECONDS = 5;
const AFTER_REFUSAL_SECONDS = 60;

type Context = Pick<WorkerContext, "log" | "config">;

/** Runs until its signal aborts. Receivers with the same `key` share one. */
interface Listener {
  key: string;
  start(signal: AbortSignal): void;
}

async function pollPagerDuty(
  lease: Lease,
  name: string,
  settings: PagerDutySettings,
  { log }: Context,
  signal: AbortSignal,
): Promise<void> {
  let logged = "";
  for (let round = 0; !signal.aborted; round++) {
    let seconds = ROUND_SECONDS;
    try {
      await fetchAcknowledgements(lease.db, name, settings, round);
      logged = "";
    } catch (error) {
      const { message, fault, retryAfterSeconds = 0 } = error as DeliveryError;
      if (message !== logged && !signal.aborted)
        log.warn({ receiver: name }, `Cannot read acknowledgements from ${name}: ${(logged = message)}`);
      seconds = Math.min(AFTER_REFUSAL_SECONDS, Math.max(seconds, fault === "settings" ? Infinity : retryAfterSeconds));
    }
    await sleep(seconds * 1000, undefined, { signal }).catch(() => undefined);
  }
}

function listenerOf({ kind, name, settings: given }: ReceiverConfig, lease: Lease, context: Context): Listener | null {
  const { log, config } = context;
  if (kind === "pagerduty") {
    const settings = given as PagerDutySettings;
    const key = JSON.stringify([name, settings.api_url, settings.api_key]);
    return settings.api_key ? { key, start: (signal) => void pollPagerDuty(lease, name, settings, context, signal) } : null;
  }
  const settings = given as SlackBotSettings;
  const { api_url: apiUrl, app_token: appToken, token } = settings;
  if (kind !== "slack_bot" || !appToken) return null;
  return {
    key: JSON.stringify([apiUrl, appToken, token]),
    start: (signal) =>
      listenToSlack(
        {
          apiUrl,
          appToken,
          log,
          onEnvelope: (envelope) =>
            void onEnvelope(envelope, { db: lease.db, settings, log, policy: config().policy, publicUrl: linkBase(config()) }),
        },
        signal,
      ),
  };
}

/** One worker listens for all. What it hears goes into the store, where each cluster's worker reads it. */
export function startInbound(lease: Lease, context: Context): { followConfig(): void; stop(): void } {
  const running = new Map<string, AbortController>();
  function keepOnly(wanted: Listener[]): void {
    for (const [key, controller] of running) {
      if (wanted.some((listener) => listener.key === key)) continue;
      controller.abort();
      running.delete(key);
    }
    for (const { key, start } of wanted) {
      if (running.has(key)) continue;
      const controller = new AbortController();
      running.set(key, controller);
      start(controller.signal);
    }
  }
  return {
    followConfig: () => keepOnly(context.config().receivers.flatMap((receiver) => listenerOf(receiver, lease, context) ?? [])),
    stop: () => keepOnly([]),
  };
}
