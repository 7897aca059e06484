import type { Severity } from "@/lib/config/policy";
import type { Level, Reason } from "@/lib/engine/notify/message";

/** "superseded": folded into a later message after an outage. "dropped": its receiver left the config. */
export type DeliveryStatus = "pending" | "sent" | "rejected" | "superseded" | "dropped";

export interface DeliveryTables {
  /** Only what is still to be sent. `cluster` is empty for a word from Thump about itself. */
  outbox: { id: string; position: number; cluster: string; receiver: string; message: string };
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
    thread: string | null;
  };
  receivers: { name: string; health: string };
  silences: { id: string; matcher: string; author: string; reason: string; starts_at: number; ends_at: number };
  acknowledgements: { incident_id: string; severity: Severity; author: string; note: string | null; at: number };
}
