import type { QueueState } from "@/lib/engine/observe/queue/state";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import type { Service } from "./state";

/**
 * Whether a queue seems to hold up a service that publishes to it. The broker does not say where a client publishes, so this compares
 * the two counts of publishes over the last minutes: at each moment they must agree to within one poll. Any two steady flows of one rate
 * would pass that, so the publishes must also have fallen off, or be meeting a full queue.
 */
export function holdsUp({ published }: Service, { activity, queue }: QueueState): boolean {
  const samples = activity?.window.samples ?? [];
  const pairs = published.flatMap(([at, total]) => {
    const sample = samples.find((one) => Math.abs(one.at - at) < (STATISTICS_LAG_SECONDS * 1000) / 4);
    return sample ? [{ at, sent: total, received: sample.published }] : [];
  });
  const [first, last] = [pairs[0], pairs.at(-1)];
  if (!first || !last || last.sent - first.sent < SMALLEST_BACKLOG) return false;
  const largestStep = Math.max(...pairs.map(({ sent }, index) => sent - (pairs[index - 1]?.sent ?? sent)));
  const lately = pairs.findLast(({ at }) => last.at - at >= STATISTICS_LAG_SECONDS * 1000) ?? first;
  const hasFallen = (last.sent - lately.sent) / (last.at - lately.at) < (last.sent - first.sent) / (last.at - first.at) / 2;
  const isFull = queue.settings.overflow !== "drop-head" && (queue.ready ?? 0) >= (queue.settings.maxLength ?? Infinity);
  if (!hasFallen && !isFull) return false;
  return pairs.every(({ sent, received }) => Math.abs(sent - first.sent - (received - first.received)) <= largestStep);
}
