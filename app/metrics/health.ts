import type { Status } from "@/app/api/v1/status/status";
import type { ClusterSummary } from "@/app/api/v1/status/summary";
import type { StoredCluster } from "@/lib/store/views/clusters";
import type { ReceiverHealth } from "@/lib/store/alerting/deliveries";
import type { Family } from "./family";

export interface ClusterHealth extends StoredCluster {
  now: number;
  /** Its last poll is recent. */
  polled: boolean;
  /** And that poll listed its queues. */
  up: boolean;
}

const secondsSince = (at: number | null | undefined, now: number): number | null => (at ? Math.max(0, now - at) / 1000 : null);

export const WORKER_FAMILIES: Family<Status>[] = [
  { name: "worker_up", help: "1 while the worker ticks.", value: ({ worker }) => worker?.ticking ?? false },
  {
    name: "worker_tick_age_seconds",
    help: "Time since the worker's last tick was stored.",
    value: ({ worker, now }) => secondsSince(worker?.tickedAt, now),
  },
  {
    name: "config_refused",
    help: "1 while the config's files are refused, and an older config runs.",
    value: ({ worker, config }) => (worker?.ticking && config ? config.error !== null : null),
  },
];

export const CLUSTER_FAMILIES: Family<ClusterHealth>[] = [
  { name: "cluster_up", help: "1 while Thump sees the cluster's queues. Otherwise they have no series.", value: ({ up }) => up },
  {
    name: "cluster_seen_age_seconds",
    help: "Time since the broker last listed its queues.",
    value: ({ view, now }) => secondsSince(view.seenAt, now),
  },
  { name: "cluster_poll_seconds", help: "How long the last poll took.", value: ({ polled, pollSeconds }) => (polled ? pollSeconds : null) },
];

export const INCIDENT_FAMILIES: Family<{ incidents: ClusterSummary["incidents"]; severity: keyof ClusterSummary["incidents"] }>[] = [
  { name: "open_incidents", help: "Open incidents, silenced ones included.", value: ({ incidents, severity }) => incidents[severity] ?? 0 },
];

export const RECEIVER_FAMILIES: Family<ReceiverHealth & { ticking: boolean }>[] = [
  { name: "outbox_messages", help: "Messages that wait for the receiver.", value: ({ pending }) => pending },
  {
    name: "receiver_up",
    help: "Whether the last attempt to deliver succeeded. Absent until there has been one.",
    value: ({ ticking, trouble, lastSentAt }) => (ticking && (trouble || lastSentAt) ? !trouble : null),
  },
];
