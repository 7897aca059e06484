import type { QueueMetrics } from "@/lib/store/views/queue-metrics";
import type { Family } from "./family";

const SEVERITY = { ok: 0, pending: 0, warning: 1, critical: 2, unknown: null };

export const QUEUE_FAMILIES: Family<QueueMetrics>[] = [
  { name: "queue_severity", help: "Its worst alert: 0 for none, 1 for a warning, 2 for critical.", value: ({ state }) => SEVERITY[state] },
  { name: "queue_ready_messages", help: "Messages that wait. For a stream, the greatest lag.", value: ({ ready }) => ready },
  {
    name: "queue_oldest_age_seconds",
    help: "The estimated age of the oldest message that is waiting or held.",
    value: ({ ageSeconds }) => ageSeconds,
  },
  {
    name: "queue_wait_median_seconds",
    help: "The median time in the queue of the messages that left in the last 30 s.",
    value: ({ wait }) => wait?.median,
  },
  { name: "queue_wait_p95_seconds", help: "The 95th percentile of the same.", value: ({ wait }) => wait?.p95 },
  { name: "queue_wait_longest_seconds", help: "The longest of the same.", value: ({ wait }) => wait?.longest },
  {
    name: "queue_lost_messages_per_second",
    help: "Messages that leave unfinished and reach no other queue.",
    value: ({ lost }) => lost,
  },
  {
    name: "queue_refused_messages_per_second",
    help: "Publishes that it turns away at its length limit. Absent where its overflow setting refuses none.",
    value: ({ refused }) => refused,
  },
  {
    name: "queue_growth_messages_per_second",
    help: "How fast its depth rises; negative while it falls.",
    value: ({ growth }) => growth?.net,
  },
  {
    name: "queue_drain_seconds",
    help: "How long until nothing waits, at the present rates; +Inf for never.",
    value: ({ growth }) => growth && (growth.drain ?? Infinity),
  },
  {
    name: "queue_consumers_needed",
    help: "The consumers that would clear its backlog. Absent with no backlog, or until their pace has been measured.",
    value: ({ growth }) => growth?.needed,
  },
  {
    name: "queue_unacked_saturation_ratio",
    help: "Unacked messages over the summed prefetch of its consumers.",
    value: ({ saturation }) => saturation,
  },
  {
    name: "queue_dead_letter_ratio",
    help: "The share of its messages that are dead-lettered.",
    value: ({ deadLetters }) => deadLetters,
  },
];
