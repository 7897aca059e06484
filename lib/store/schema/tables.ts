import type { Role, Severity } from "@/lib/config/policy";
import type { IncidentEvent } from "@/lib/engine/incidents/incident";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { QueueType } from "@/lib/rabbitmq/snapshot";

/** JSON text. */
type Json = string;

/** Times are milliseconds since the epoch. A `queue_id` comes from `queueId` and outlives the queue's row. */
export interface Tables {
  store_version: { version: number };
  /** One row, stamped by the active worker's schedule whatever the brokers do. */
  worker: { id: 1; version: string; started_at: number; ticked_at: number; poll_interval_seconds: number };
  /** The workers on PostgreSQL, with the clusters in each one's config. `expires_at` is by the database's clock. */
  members: { id: string; clusters: Json; expires_at: number };
  /** A lease lasts as long as its holder's row. */
  leases: { name: string; holder: string };
  /** One row. */
  config: { id: 1; policy: Json; hash: string; git_commit: string | null; loaded_at: number; error: string | null };
  clusters: { name: string; view: Json; ticked_at: number; poll_interval_seconds: number; poll_seconds: number | null };
  cluster_parts: { cluster: string; part: string; at: number; value: Json };
  /** "stopped": its worker saved everything and let go. "unsure": pages may have been opened or ended since. */
  alert_states: { cluster: string; state: Json; identity: Json; status: "running" | "stopped" | "unsure" };
  sent_reports: { id: string; due_at: number };
  ended_sessions: { id: string; expires_at: number };
  engine_checkpoints: { cluster: string; at: number; state: Uint8Array };
  queues: QueueColumns;
  /** Apart from `queues`, so that filtering and sorting scan narrow rows. */
  queue_views: { queue_id: number; sparkline: Json; view: Json };
  incidents: { id: string; cluster: string; severity: Severity; opened_at: number; ended_at: number | null; incident: Json };
  incident_events: { incident_id: string; at: number; position: number; kind: IncidentEvent["kind"]; entry: Json };
  /** Also links services, by `serviceId`. */
  incident_queues: { queue_id: number; incident_id: string };
  /** A row for each queue that a change names. An empty `cluster`, `vhost`, `queue` or `service` names none. */
  changes: { cluster: string; id: string; vhost: string; queue: string; service: string; at: number; kind: string; change: Json };
  history_spans: { id: number; cluster: string; from_at: number; checkpoint: Uint8Array };
  history_tail: { span: number; tick: number; lines: string };
  history_chunks: { span: number; first_tick: number; column_id: number; data: Uint8Array };
  series_tail: { cluster: string; at: number; lines: string };
  series_chunks: { queue_id: number; tier: "recent" | "fine" | "coarse"; from_at: number; to_at: number; data: Uint8Array };
  /** The stretches of time in which a cluster's queues were being read. */
  watches: { cluster: string; from_at: number; to_at: number };
}

export interface QueueColumns {
  id: number;
  cluster: string;
  vhost: string;
  name: string;
  /** The name in lower case: SQLite folds only ASCII. */
  search: string;
  type: QueueType;
  role: Role;
  team: string | null;
  state: QueueView["state"];
  badness: number;
  ready: number | null;
  unacked: number | null;
  consumers: number | null;
  in_per_second: number | null;
  out_per_second: number | null;
  age_seconds: number | null;
  dead_letters_per_second: number | null;
  metrics: Json;
}
