import type { OutboxEntry } from "@/lib/store/alerting/outbox";
import type { Outbox, Recipient } from "./outbox";

/**
 * Ends what is open at a destination that has left the config. People need no such message, and Alertmanager lets alerts lapse:
 * an end sent there could reach a peer that is still in use.
 */
export function endAllAt(outbox: Outbox, { destination, capabilities }: Recipient, now: number): void {
  for (const entry of outbox.entries.values()) {
    if (entry.destination !== destination) continue;
    if (capabilities.people || capabilities.forgets) outbox.drop(entry, now);
    else outbox.end(entry, "switched-off", capabilities, now);
  }
}

/** Drops the entries of destinations whose settings this process never had. Gives the pages among them that are still open. */
export function dropUnknown(outbox: Outbox, isKnown: (destination: string) => boolean, now: number): OutboxEntry[] {
  const unknown = [...outbox.entries.values()].filter(({ destination }) => !isKnown(destination));
  const open = unknown.filter(({ pageKey, delivered }) => pageKey && delivered?.incident);
  for (const entry of unknown) outbox.drop(entry, now);
  return open;
}
