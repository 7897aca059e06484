import type { Level, Report } from "./message";

/** Who has been told what about one cluster. Plain JSON. */
export interface Announcements {
  /** How many messages there have been, which keeps their ids apart. */
  sequence: number;
  /** By incident id. */
  incidents: Record<string, Announced>;
  paces: Pace[];
  /** When the latest incident that was already so turned up. */
  alreadySoAt: number;
}

export interface Announced {
  severity: Level;
  /** When it last became news: it opened, got worse or came out of a silence. Escalation counts from here. */
  newsAt: number;
  unsilencedAt: number;
  /** Alert keys. */
  silenced: string[];
  told: Told[];
}

/** What one receiver last heard of an incident. */
export interface Told {
  receiver: string;
  /** It has heard nothing yet: the news waits for the next digest, and is owed even if the incident ends first. */
  owed?: true;
  /** Leaves out updates and refreshes, which notify nobody. */
  notifiedAt: number;
  sentAt: number;
  severity: Level;
  /** The alerts that it believes to be firing, by key. */
  alerts: Record<string, Level>;
  cause: string;
  acknowledged: boolean;
  /** It has a message of its own there, not just a line in a digest. */
  alone: boolean;
}

/** How busy a receiver that people read has been. */
export interface Pace {
  receiver: string;
  sentAt: number[];
  digestAt: number;
  /** Recoveries that wait for the next digest. */
  recoveries: Report[];
}

export const newAnnouncements = (): Announcements => ({ sequence: 0, incidents: {}, paces: [], alreadySoAt: 0 });
