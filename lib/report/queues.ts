/** A queue's week against its deadline and its limits. */
import type { Policy } from "@/lib/config/policy";
import { queuePolicy } from "@/lib/config/resolve";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Span } from "@/lib/replay/span";
import type { QueueRef } from "@/lib/store/rows/ids";
import { COARSE_SECONDS } from "@/lib/store/series/peaks";
import type { SomeSamples } from "@/lib/store/series/samples";
import { count, duration, rate } from "@/lib/text/quantities";
import { quantile } from "./incidents";

export type WorkedQueue = QueueRef & Pick<QueueView["queue"], "type">;

export interface Wait extends QueueRef {
  /** The oldest message's age at its highest. */
  longestSeconds: number;
  /** `oldest-age.critical`. */
  deadlineSeconds: number | null;
  /** How many five-minute periods had a message past the deadline. */
  latePeriods: number;
}

export interface Headroom extends QueueRef {
  limit: "consumers" | "max-length" | "ttl";
  /** How much of the limit was used. */
  share: number;
  text: string;
}

export const REPORTED_SIGNALS = ["ready", "inPerSecond", "ageSeconds"] as const;
type Reported = (typeof REPORTED_SIGNALS)[number];
type Samples = SomeSamples<Reported>;

/** From here on a queue is listed as short of headroom. */
const TIGHT_SHARE = 0.7;
/** Arrivals are taken at this quantile of their peaks, so that one burst does not count. */
const BUSY_QUANTILE = 0.95;

/** A signal's highest value in each five minutes of the span that has a sample. */
function peaks(samples: Samples, signal: Reported, { from, to }: Span): number[] {
  const byPeriod = new Map<number, number>();
  samples[signal].forEach((value, index) => {
    const second = samples.seconds[index] ?? 0;
    const period = Math.floor(second / COARSE_SECONDS);
    if (value !== null && second * 1000 >= from && second * 1000 <= to) byPeriod.set(period, Math.max(value, byPeriod.get(period) ?? 0));
  });
  return [...byPeriod.values()];
}

export function waitOf({ cluster, vhost, name, type }: WorkedQueue, samples: Samples, span: Span, policy: Policy): Wait | null {
  const rule = queuePolicy(policy, { cluster, vhost, name, type }).rules["oldest-age"];
  const deadlineSeconds = (rule?.enabled.value && rule.settings.critical?.value) || null;
  const ages = peaks(samples, "ageSeconds", span);
  const latePeriods = ages.filter((seconds) => seconds > (deadlineSeconds ?? Infinity)).length;
  return ages.length > 0 ? { cluster, vhost, name, longestSeconds: Math.max(...ages), deadlineSeconds, latePeriods } : null;
}

export const wasUsed = (samples: Samples): boolean => REPORTED_SIGNALS.some((signal) => samples[signal].some(Boolean));

export function headroomOf(view: QueueView, samples: Samples, span: Span): Headroom[] {
  const { cluster, vhost, name, queue, consumers, perConsumerPerSecond } = view;
  const { maxLength, ttlSeconds } = queue.settings;
  const capacity = (perConsumerPerSecond ?? 0) * (consumers ?? 0);
  if (!capacity && !maxLength && !ttlSeconds) return [];
  const arrivals = quantile(peaks(samples, "inPerSecond", span), BUSY_QUANTILE) ?? 0;
  const [ready = 0, age = 0] = (["ready", "ageSeconds"] as const).map((signal) => Math.max(0, ...peaks(samples, signal, span)));
  const limits = [
    {
      limit: "consumers",
      used: arrivals,
      most: capacity,
      text: `${rate(arrivals)} arrive at busy times, and its present consumers can do ${rate(capacity)}`,
    },
    { limit: "max-length", used: ready, most: maxLength, text: `It held ${count(ready)}, and its max-length is ${count(maxLength ?? 0)}` },
    { limit: "ttl", used: age, most: ttlSeconds, text: `A message waited ${duration(age)}, and its TTL is ${duration(ttlSeconds ?? 0)}` },
  ] as const;
  return limits.flatMap(({ limit, used, most, text }) =>
    most && used >= TIGHT_SHARE * most ? { cluster, vhost, name, limit, share: used / most, text } : [],
  );
}
