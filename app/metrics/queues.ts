import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Family } from "./family";

const SEVERITY = { ok: 0, pending: 0, warning: 1, critical: 2, unknown: null };

/** A dead-letter queue's gauge is its inflow, not a share. */
const share = ({ unit, value }: QueueView["gauges"]["dead-letter-rate"]): number | null => (unit === "share" ? value : null);

export const QUEUE_FAMILIES: Family<QueueView>[] = [
  { name: "queue_severity", help: "Its worst alert: 0 for none, 1 for a warning, 2 for critical.", value: ({ state }) => SEVERITY[state] },
  { name: "queue_ready_messages", help: "Messages that wait. For a stream, the greatest lag.", value: ({ ready }) => ready },
  {
    name: "queue_oldest_age_seconds",
    help: "The estimated age of the oldest message that is waiting or held.",
    value: ({ oldestAge }) => oldestAge?.seconds,
  },
  {
    name: "queue_wait_median_seconds",
    help: "The median time in the queue of the messages that left in the last 30 s.",
    value: ({ waitingTime }) => waitingTime?.medianSeconds,
  },
  { name: "queue_wait_p95_seconds", help: "The 95th percentile of the same.", value: ({ waitingTime }) => waitingTime?.p95Seconds },
  { name: "queue_wait_longest_seconds", help: "The longest of the same.", value: ({ waitingTime }) => waitingTime?.longestSeconds },
  {
    name: "queue_lost_messages_per_second",
    help: "Messages that leave unfinished and reach no other queue.",
    value: ({ lostPerSecond }) => lostPerSecond,
  },
  {
    name: "queue_refused_messages_per_second",
    help: "Publishes that it turns away at its length limit. Absent where its overflow setting refuses none.",
    value: ({ refusedPerSecond }) => refusedPerSecond,
  },
  {
    name: "queue_growth_messages_per_second",
    help: "How fast its depth rises; negative while it falls.",
    value: ({ growth }) => growth?.netPerSecond,
  },
  {
    name: "queue_drain_seconds",
    help: "How long until nothing waits, at the present rates; +Inf for never.",
    value: ({ growth }) => growth && (growth.secondsToDrain ?? Infinity),
  },
  {
    name: "queue_consumers_needed",
    help: "The consumers that would clear its backlog. Absent with no backlog, or until their pace has been measured.",
    value: ({ growth }) => growth?.consumersNeeded,
  },
  {
    name: "queue_unacked_saturation_ratio",
    help: "Unacked messages over the summed prefetch of its consumers.",
    value: ({ gauges }) => share(gauges["unacked-saturation"]),
  },
  {
    name: "queue_dead_letter_ratio",
    help: "The share of its messages that are dead-lettered.",
    value: ({ gauges }) => share(gauges["dead-letter-rate"]),
  },
];
