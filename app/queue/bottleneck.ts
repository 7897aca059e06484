import type { QueueView } from "@/lib/engine/views/queue-view";
import { plural, rate } from "@/lib/text/quantities";

export interface Bottleneck {
  at: "queue" | "consumers";
  why: string;
}

/** Where work is held up, if it is. A backlog that the engine takes for normal has none. */
export function bottleneckOf({
  state,
  queue,
  ready,
  consumers,
  consumerViews,
  gauges,
  inPerSecond,
  outPerSecond,
  role,
}: QueueView): Bottleneck | null {
  if (state === "ok" || state === "unknown") return null;
  if (queue.state !== null && queue.state !== "running")
    return { at: "queue", why: queue.state === "minority" ? "it has no majority" : `it is ${queue.state}` };
  const stuck = consumerViews.filter((consumer) => consumer.stuck).length;
  if (stuck > 0) return { at: "consumers", why: `${plural(stuck, "consumer")} stuck` };
  if (!ready || (role !== "work" && role !== "polled")) return null;
  if (consumers === 0 && role === "work") return { at: "consumers", why: "nobody is consuming" };
  const shortfall = (inPerSecond ?? 0) - (outPerSecond ?? Infinity);
  if (gauges["depth-growth"].state !== "ok" && shortfall > 0) return { at: "consumers", why: `${rate(shortfall)} short of what arrives` };
  const saturation = gauges["unacked-saturation"].state;
  return saturation === "warning" || saturation === "critical" ? { at: "consumers", why: "at their prefetch limit" } : null;
}
