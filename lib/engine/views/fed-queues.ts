/**
 * Which queues a service's messages reach. The broker does not say, but a queue that gets all of one service's messages and no others
 * counts the very same ups and downs from poll to poll.
 */
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import { type Services, servicesOf } from "@/lib/engine/observe/services/state";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { RECURRENCES } from "@/lib/signals/baseline";
import { addTo } from "@/lib/text/grouping";

/** Flows that a timer paces take only a few different steps, and so are all alike. It takes as many runs in common to link two flows. */
const FEWEST_DIFFERENT = 8;

/**
 * The different runs of steps in a running total: two unrelated flows seldom count the same several polls running.
 * A step of 0 may be a counter that was not renewed, so it is left out.
 */
function runsOf(totals: number[]): Set<string> {
  const steps = totals.map((total, index) => total - (totals[index - 1] ?? total)).filter((step) => step > 0);
  if (new Set(steps).size < FEWEST_DIFFERENT) return new Set();
  return new Set(steps.slice(RECURRENCES - 1).map((_, index) => steps.slice(index, index + RECURRENCES).join()));
}

/** By the name of the service. */
export function fedQueues(services: Services, { queues }: QueueStates): Map<string, QueueId[]> {
  const [byRun, runCounts, fed] = [new Map<string, string[]>(), new Map<string, number>(), new Map<string, QueueId[]>()];
  for (const { name, published, leftAt } of Object.values(services.byName)) {
    if (leftAt !== null || published.length === 0) continue;
    const runs = runsOf(published.map(([, total]) => total));
    runCounts.set(name, runs.size);
    for (const run of runs) addTo(byRun, run, name);
  }
  if (byRun.size === 0) return fed;
  for (const { key, activity, queue } of Object.values(queues)) {
    if (!activity) continue;
    const shared = new Map<string, number>();
    for (const run of runsOf(activity.window.samples.map(({ published }) => published)))
      for (const name of byRun.get(run) ?? []) shared.set(name, (shared.get(name) ?? 0) + 1);
    for (const [name, count] of shared) {
      // The two counters are collected apart, so many polls see one renewed and not the other.
      const isAlike = count >= Math.max(FEWEST_DIFFERENT, (runCounts.get(name) ?? 0) / 3);
      // A service that passes on each message that it takes counts like its own queue.
      if (isAlike && !servicesOf(services, key).includes(name)) addTo(fed, name, { vhost: queue.vhost, name: queue.name });
    }
  }
  return fed;
}
