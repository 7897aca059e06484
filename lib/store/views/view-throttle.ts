import type { QueueView } from "@/lib/engine/views/queue-view";

const EVERY_MS = 15_000;
/** With no more busy queues than this, writing them all costs too little to matter. */
const FEW = 25;

const isHealthyAndEmpty = (view: QueueView | null): view is QueueView => view?.state === "ok" && view.ready === 0;

/**
 * Writing views is the slowest part of a commit, and a queue that is fine with nothing waiting has little new to show.
 * The function that this gives takes a tick's views by queue id and keeps such ones back for a few polls. Any other goes through at once.
 */
export function createViewThrottle(): (views: Map<number, QueueView | null>, now: number) => Map<number, QueueView | null> {
  const resting = new Map<number, { consumers: number | null; since: number; latest: QueueView | null }>();

  return (views, now) => {
    const due = new Map<number, QueueView | null>();
    for (const [id, { since, latest }] of resting) {
      // Polls jitter, so the last one of the interval may come a moment early.
      if (Math.abs(now - since) < EVERY_MS - 1000) continue;
      resting.delete(id);
      if (latest) due.set(id, latest);
    }
    for (const [id, view] of views) {
      const rest = resting.get(id);
      if (rest && isHealthyAndEmpty(view) && view.consumers === rest.consumers) {
        rest.latest = view;
        continue;
      }
      due.set(id, view);
      if (views.size > FEW && isHealthyAndEmpty(view)) resting.set(id, { consumers: view.consumers, since: now, latest: null });
      else resting.delete(id);
    }
    return due;
  };
}
