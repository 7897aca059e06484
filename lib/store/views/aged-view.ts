import type { QueueView } from "@/lib/engine/views/queue-view";

/** Its oldest message stays the oldest, since none is leaving. */
export const isAgeing = ({ oldestAge, outPerSecond }: QueueView): boolean =>
  oldestAge !== null && oldestAge.source !== "empty" && !outPerSecond;

/**
 * A view is written when its queue is read, and on a large cluster a pile that lies still is read once a minute. Its oldest message
 * goes on ageing meanwhile. `at` is the cluster's last tick.
 */
export function agedTo(view: QueueView, at: number): QueueView {
  const { oldestAge: age } = view;
  const unreadSeconds = (at - view.at) / 1000;
  if (!age || age.source === "empty" || unreadSeconds <= 0) return view;
  const seconds = isAgeing(view) ? age.seconds + unreadSeconds : age.seconds;
  return { ...view, oldestAge: { ...age, seconds, high: age.high === null ? null : age.high + unreadSeconds } };
}
