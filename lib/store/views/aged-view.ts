import type { QueueView } from "@/lib/engine/views/queue-view";

/**
 * A view is written when its queue is read, and on a large cluster a pile that lies still is read once a minute. Its oldest message
 * goes on ageing meanwhile. `at` is the cluster's last tick.
 */
export function agedTo(view: QueueView, at: number): QueueView {
  const { oldestAge: age, outPerSecond } = view;
  const unreadSeconds = (at - view.at) / 1000;
  if (!age || age.source === "empty" || unreadSeconds <= 0) return view;
  const seconds = outPerSecond ? age.seconds : age.seconds + unreadSeconds;
  return { ...view, oldestAge: { ...age, seconds, high: age.high === null ? null : age.high + unreadSeconds } };
}
