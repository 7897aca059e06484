import { Refusal } from "@/app/api/guard";
import { moment, queueRef } from "@/app/api/parameters";
import { duration } from "@/lib/config/values";

/** A queue, and a length of time up to `to` or a fixed start. */
export const queueSpan = queueRef.extend({ range: duration.default(900), from: moment.optional(), to: moment.optional() });

export function spanOf(asked: { range: number; from?: number; to?: number }): { from: number; to: number } {
  const to = Math.min(asked.to ?? Infinity, Date.now());
  const from = asked.from ?? Math.max(0, to - Math.round(asked.range * 1000));
  if (from >= to) throw new Refusal(400, "The range must begin in the past, and before it ends.");
  return { from, to };
}
