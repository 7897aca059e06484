import type { Severity } from "@/lib/config/policy";
import type { Level, Reason } from "@/lib/engine/notify/message";
import type { Feedback } from "@/lib/rabbitmq/snapshot";

/** "superseded": replaced by a later message, or ended, before it was sent. "dropped": its receiver left the config. */
export type DeliveryStatus = "pending" | "sent" | "rejected" | "superseded" | "dropped";

export interface DeliveryTables {
  /** `cluster` is empty for a notice about Thump itself. `message_id` is set while something waits to be sent. */
  outbox: { cluster: string; id: string; receiver: string; message_id: string | null; entry: string };
  handed_over_entries: { cluster: string; id: string; entry: string };
  /** A row for each incident in each message. */
  deliveries: {
    message_id: string;
    incident_id: string;
    receiver: string;
    reason: Reason;
    severity: Level;
    incident_count: number;
    queued_at: number;
    status: DeliveryStatus;
    finished_at: number | null;
    error: string | null;
  };
  receivers: { name: string; health: string };
  silences: { id: string; matcher: string; author: string; reason: string; starts_at: number; ends_at: number; incident_id: string | null };
  /** What people said on acknowledging an incident that was acknowledged already. */
  incident_notes: { incident_id: string; at: number; author: string; note: string | null };
  acknowledgements: { incident_id: string; severity: Severity; author: string; note: string | null; at: number };
  /** Incidents that were ended as expected, and resets of baselines. `subject` is JSON. */
  feedback: {
    position: number;
    cluster: string;
    kind: Feedback["kind"];
    subject: string;
    incident_id: string | null;
    author: string;
    note: string | null;
    at: number;
  };
}
