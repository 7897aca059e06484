/** Follows the queues that `x-expires` will delete with messages in them. */
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import type { Observation } from "./observation";
import { belongsToOneClient } from "./role";
import type { QueueState, QueueStates } from "./state";

/** Takes in a queue that has an `x-expires`. */
export function trackExpiry({ expiring }: QueueStates, { key, queue, role, sample, step }: Observation): void {
  const { vhost, name, consumers, settings } = queue;
  const isMeantToGo = role === "delay" || !settings.durable || belongsToOneClient(name, role);
  if (settings.expiresSeconds === null || isMeantToGo || consumers !== 0 || step?.flow.polls) return void delete expiring[key];
  const known = expiring[key]?.deletedAt === null ? expiring[key] : undefined;
  expiring[key] = {
    vhost,
    name,
    messages: sample.ready,
    expiresSeconds: settings.expiresSeconds,
    unusedSince: known?.unusedSince ?? sample.at - STATISTICS_LAG_SECONDS * 1000,
    seenFromStart: known?.seenFromStart ?? Boolean(step && sample.delivered + sample.autoAcked + sample.polls > 0),
    deletedAt: null,
  };
}

/** A queue that went before its time was deleted by someone. One that expired is remembered for as long as its alert should stand. */
export function trackDeletions({ expiring }: QueueStates, gone: QueueState[], now: number): void {
  for (const { key, listedAt } of gone) {
    const expiry = expiring[key];
    if (!expiry) continue;
    const wasDue = !expiry.seenFromStart || now - expiry.unusedSince >= expiry.expiresSeconds * 1000;
    if (wasDue && expiry.messages > 0) expiry.deletedAt = listedAt;
    else delete expiring[key];
  }
  for (const key in expiring) if (now - (expiring[key]?.deletedAt ?? now) > WINDOW_SECONDS * 1000) delete expiring[key];
}
