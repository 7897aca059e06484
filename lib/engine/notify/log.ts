import type { ReceiverPolicy } from "@/lib/config/policy";
import type { Level, Report } from "./message";

/** What has been handed to the outbox for each receiver, about one cluster. Plain JSON. */
export interface NotificationLog {
  /** How many messages there have been, which keeps their ids apart. */
  sequence: number;
  /** By incident id. */
  incidents: Record<string, IncidentLog>;
  digests: DigestState[];
  /** When the latest pre-existing problem fired. */
  alreadySoAt: number;
}

export interface IncidentLog {
  severity: Level;
  /** When it last opened, got worse or came out of a silence. Escalation counts from here. */
  newsAt: number;
  unsilencedAt: number;
  /** Alert keys. */
  silenced: string[];
  entries: LogEntry[];
}

/** The last notification of one incident to one receiver. */
export interface LogEntry {
  receiver: string;
  destination?: string;
  /** Nothing has been sent yet. The incident waits for the next digest, and is in it even if it ends first. */
  deferred?: true;
  /** Leaves out updates and refreshes, which notify nobody. */
  notifiedAt: number;
  sentAt: number;
  severity: Level;
  /** The alerts that were reported as firing, by key. */
  alerts: Record<string, Level>;
  cause: string;
  acknowledged: boolean;
  /** The incident has a message of its own there, not just a line in a digest. */
  alone: boolean;
  /** At a pager, the page that covers the incident. */
  page?: string;
}

/** The recent messages to a receiver that people read. */
export interface DigestState {
  receiver: string;
  sentAt: number[];
  digestAt: number;
  /** Recoveries that wait for the next digest. */
  recoveries: Report[];
  /** Each kind of fault that has lately come in numbers, and when it last did. */
  storms: { kind: string; at: number }[];
  /** When faults unlike the storm's were sent by themselves. */
  exceptionsAt: number[];
}

export const newNotificationLog = (): NotificationLog => ({ sequence: 0, incidents: {}, digests: [], alreadySoAt: 0 });

/** A receiver is known by its destination. A replay has no secrets and so no destinations, and goes by name. */
export const isEntryOf = (entry: LogEntry, { name, destination }: ReceiverPolicy): boolean =>
  entry.destination && destination ? entry.destination === destination : entry.receiver === name;
