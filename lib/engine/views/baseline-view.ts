/** What Thump has learned of a queue, and its wording for the queue's page and `thump explain`. */
import type { Quantity } from "@/lib/engine/baselines/queue/state";
import type { Excuse } from "@/lib/signals/baseline";
import { amount, duration, percent, plural, rate } from "@/lib/text/quantities";

export interface BaselineView {
  quantity: Exclude<Quantity, "held" | "throughput">;
  usual: number;
  /** The limit that follows from it now, and the most that learning can make of that. Null where it sets no limit. */
  limit: number | null;
  ceiling: number | null;
  /** How much it rests on, with older values counting for less: seconds, messages or episodes, by quantity. */
  weight: number;
  /** How many values were left out, because they raised an incident or passed the limit. */
  outliers: number;
  /** Set where such values are usual after all. */
  excuse?: Excuse["because"];
}

interface Wording {
  label: string;
  value(value: number): string;
  weight(weight: number): string;
}

const seconds = (value: number): string => duration(value < 1 ? value : Math.round(value));
/** Polls see nothing shorter than themselves. */
const span = (value: number): string => (value === 0 ? "too short to see" : seconds(value));
const several = (noun: string) => (weight: number) => plural(Math.max(1, Math.round(weight)), noun);
const healthyTime = (weight: number): string => `${seconds(weight)} of healthy time`;
const byHour = (label: string): Wording => ({
  label,
  value: (value) => (value === 0 ? "none" : seconds(value)),
  weight: several("healthy hour"),
});
const failures = (label: string): Wording => ({ label, value: percent, weight: several("message") });

const WORDING: Record<BaselineView["quantity"], Wording> = {
  arrivals: { label: "Traffic", value: rate, weight: healthyTime },
  consumers: { label: "Consumers", value: amount, weight: healthyTime },
  work: { label: "A consumer's time for each message", value: span, weight: several("message") },
  job: { label: "Longest time between a consumer's acks", value: span, weight: several("ack") },
  slowdown: {
    label: "Work missed in a pause or slowdown",
    value: (value) => plural(Math.round(value), "message"),
    weight: several("episode"),
  },
  wait: byHour("Wait while a backlog grows"),
  outage: byHour("Gap when consumers leave"),
  wake: { label: "Wait for a scaler or a timetable", value: span, weight: several("wait") },
  rejected: failures("Rejected"),
  dropped: failures("Dropped"),
  errored: failures("Moved to an error queue"),
  requeued: failures("Redelivered"),
  refused: failures("Refused"),
  lost: failures("Lost"),
};

const EXCUSES: Record<Excuse["because"], string> = {
  expected: "an incident that was ended as expected",
  recurring: "the like at this time on three days",
  scattered: "the like at three different times of day",
  common: "how often the like happens here",
};

export type BaselineWords = Record<"label" | "usual" | "from", string> & Record<"limit" | "ceiling", string | null>;

export function baselineWords({ quantity, usual, limit, ceiling, weight, outliers, excuse }: BaselineView): BaselineWords {
  const wording = WORDING[quantity];
  const leftOut = outliers > 0 ? `; ${plural(outliers, "unusual episode")} left out` : "";
  return {
    label: wording.label,
    usual: weight === 0 && !excuse ? "not known" : wording.value(usual),
    limit: limit === null ? null : wording.value(limit),
    ceiling: ceiling === null ? null : wording.value(ceiling),
    from: excuse ? EXCUSES[excuse] : `${weight === 0 ? "nothing yet" : wording.weight(weight)}${leftOut}`,
  };
}
