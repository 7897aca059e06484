import { hash } from "node:crypto";
import type { Capabilities } from "@/lib/config/policy";
import type { Ending } from "@/lib/engine/incidents/incident";
import { followsAlerts } from "@/lib/engine/notify/capabilities";
import type { Message, Reason, Report } from "@/lib/engine/notify/message";
import type { Health } from "@/lib/store/alerting/deliveries";
import {
  type OutboxChanges,
  type OutboxEntry,
  type Pending,
  entryKey,
  noOutboxChanges,
  unboundDestination,
} from "@/lib/store/alerting/outbox";
import { mergeChanges } from "@/lib/store/rows/merge-changes";
import type { DeliveryStatus } from "@/lib/store/schema/delivery-tables";
import { endOf, mergeReports } from "./merge";

/** A receiver, as far as the outbox needs to know it. */
export interface Recipient {
  name: string;
  destination: string;
  capabilities: Capabilities;
}

/** With any other reason, the receiver may have the incident already, even if this outbox has no record of that. */
const FIRST_REPORTS: Reason[] = ["opened", "already-so", "unacknowledged", "silence-ended", "came-and-went"];

/**
 * One cluster's outbox. For each destination and topic it holds what was last delivered and what is still to be sent.
 * A later report replaces an unsent one, so a destination only ever gets the present state. It does no I/O.
 */
export class Outbox {
  readonly entries = new Map<string, OutboxEntry>();
  /** The first pending report of each of these is on its way, and must stay as it is. */
  private readonly sending = new Set<OutboxEntry>();
  private changes = noOutboxChanges();
  private saving = noOutboxChanges();

  constructor(
    readonly cluster: string,
    /** Says which broker this is. Page keys are made from it. */
    private readonly clusterId: () => string,
  ) {}

  add({ id, at, reports }: Message, to: Recipient): void {
    for (const report of reports) {
      const entry = this.entryFor(to, report.page ?? report.incident);
      if (!entry.delivered && entry.pending.length === 0 && !FIRST_REPORTS.includes(report.reason)) entry.delivered = report;
      this.push(entry, { messageId: id, at, report, bundleSize: reports.length, maybeSent: false }, to.capabilities);
    }
  }

  /** Makes the entry if there is none. Every worker works out the same key for a page, so that any of them can end it. */
  entryFor({ name, destination, capabilities }: Recipient, topic: string): OutboxEntry {
    const key = entryKey({ destination, topic });
    let entry = this.entries.get(key);
    if (!entry) {
      const pageKey = capabilities.pages && this.cluster ? hash("sha256", `${this.clusterId()} ${key}`).slice(0, 32) : undefined;
      entry = { destination, topic, receiver: name, pageKey, cluster: this.cluster, delivered: null, thread: null, pending: [] };
      this.entries.set(key, entry);
    }
    entry.receiver = name;
    return entry;
  }

  /** Queues a report that follows from the entry's last one, and not from the engine. */
  follow(entry: OutboxEntry, report: Report, capabilities: Capabilities, now: number): void {
    const messageId = `${hash("sha256", entryKey(entry)).slice(0, 12)}-${now.toString(36)}-${report.reason}`;
    this.push(entry, { messageId, at: now, report, bundleSize: 1, maybeSent: false }, capabilities);
  }

  /** Ends the topic at its destination, if it is open there or about to be. */
  end(entry: OutboxEntry, how: Ending, capabilities: Capabilities, now: number): void {
    const last = latestReport(entry);
    if (last && !last.ended) this.follow(entry, endOf(last, how, now), capabilities, now);
  }

  /** Forgets the entry, and sends nothing more for it. */
  drop(entry: OutboxEntry, now: number): void {
    for (const pending of entry.pending.splice(0)) this.note(entry, pending, "dropped", now);
    entry.delivered = null;
    this.touch(entry);
  }

  /** Takes in entries from the store, or from a worker that was replaced. Nobody can tell whether their reports went out. */
  adopt(entries: OutboxEntry[], stored: boolean): void {
    for (const entry of entries) {
      if (this.entries.has(entryKey(entry))) continue;
      for (const pending of entry.pending) Object.assign(pending, { maybeSent: true, refused: undefined });
      this.entries.set(entryKey(entry), entry);
      if (!stored) this.touch(entry);
    }
  }

  /** Gives a destination to each entry that was stored with only this receiver's name. Its page keeps the key that it was opened with. */
  bind({ name, destination, capabilities }: Recipient, now: number): void {
    for (const unbound of [...this.entries.values()].filter((entry) => entry.destination === unboundDestination(name))) {
      const entry = { ...unbound, destination, pageKey: capabilities.pages && this.cluster ? unbound.topic : undefined };
      this.touch(Object.assign(unbound, { delivered: null, pending: [] }));
      this.entries.set(entryKey(entry), entry);
      this.compact(entry, capabilities, now);
    }
  }

  /** Gives the entry's next report as its receiver is to get it. Call `settle` once the attempt is over. */
  startSending(entry: OutboxEntry, { report }: Pending, capabilities: Capabilities): Report {
    this.sending.add(entry);
    const formerCluster = followsAlerts(capabilities) && entry.cluster !== this.cluster ? entry.cluster : undefined;
    return { ...report, page: entry.pageKey, formerCluster };
  }

  settle(entry: OutboxEntry, outcome: Outcome, capabilities: Capabilities, now: number): void {
    this.sending.delete(entry);
    const [pending] = entry.pending;
    if (!pending) return;
    const { ended } = pending.report;
    if (outcome.status === "sent") {
      Object.assign(entry, { delivered: ended ? null : pending.report, thread: ended ? null : (outcome.thread ?? entry.thread) });
      const { messageId, bundleSize } = outcome;
      if (messageId !== pending.messageId) this.note(entry, pending, "superseded", now);
      this.note(entry, { ...pending, messageId, bundleSize }, "sent", now);
      entry.pending.shift();
    } else if (outcome.status === "rejected") {
      this.note(entry, pending, "rejected", now, outcome.error);
      pending.refused = true;
      // What still fires is kept for when the receiver's settings change, and the end of a page until it is taken.
      if (ended && !capabilities.pages) Object.assign(entry, { delivered: null, pending: entry.pending.slice(1) });
    } else pending.maybeSent ||= outcome.maybeSent;
    this.compact(entry, capabilities, now);
  }

  noteHealth(receiver: string, health: Health): void {
    this.changes.health.set(receiver, health);
  }

  /** Has the next save write this entry, or delete it if nothing is left of it. */
  touch(entry: OutboxEntry): void {
    const isEmpty = !entry.delivered && entry.pending.length === 0;
    if (isEmpty) this.entries.delete(entryKey(entry));
    this.changes.entries.set(entryKey(entry), isEmpty ? null : entry);
  }

  /** The entries that the store has not got as they are now. */
  unsaved(): OutboxEntry[] {
    return [...mergeChanges(this.saving, this.changes).entries.values()].filter((entry) => entry !== null);
  }

  /** Hands `write` what has changed since the last save. If that throws, the changes are kept for the next. One call at a time. */
  async save(write: (changes: OutboxChanges) => Promise<void>): Promise<void> {
    [this.saving, this.changes] = [mergeChanges(this.saving, this.changes), noOutboxChanges()];
    await write(this.saving);
    this.saving = noOutboxChanges();
  }

  private push(entry: OutboxEntry, pending: Pending, capabilities: Capabilities): void {
    const { reason, ended } = pending.report;
    if (capabilities.pages && reason === "refresh" && !ended && entry.pending.length === 0) entry.delivered = pending.report;
    else {
      entry.pending.push(pending);
      this.note(entry, pending, "pending", pending.at);
    }
    this.compact(entry, capabilities, pending.at);
  }

  /** Merges unsent reports. An end is never merged with what follows it, since a pager must get both to page again. */
  private compact(entry: OutboxEntry, capabilities: Capabilities, now: number): void {
    const kept = entry.pending.splice(0, this.sending.has(entry) ? 1 : 0);
    const fixed = kept.length;
    for (let next of entry.pending) {
      const last = kept.length > fixed ? kept.at(-1) : undefined;
      if (last && !last.report.ended) {
        kept.pop();
        next = this.merge(entry, last, next, capabilities, now);
      }
      const isOpenThere = next.maybeSent || (kept.length > 0 ? !kept.at(-1)?.report.ended : entry.delivered !== null);
      // People are still interested in an incident that came and went. To a machine it would be an end with no beginning.
      if (next.report.ended && !isOpenThere && (!capabilities.people || kept.length > 0)) this.note(entry, next, "superseded", now);
      else kept.push(next);
    }
    entry.pending = kept;
    this.touch(entry);
  }

  private merge(entry: OutboxEntry, earlier: Pending, later: Pending, capabilities: Capabilities, now: number): Pending {
    const report = mergeReports(earlier.report, later.report, capabilities);
    if (later.report.reason === "refresh" && report.incident === earlier.report.incident) return { ...earlier, report };
    if (!earlier.refused) this.note(entry, earlier, "superseded", now);
    const merged = { ...later, report, maybeSent: earlier.maybeSent };
    this.note(entry, merged, "pending", now);
    return merged;
  }

  /** Keeps the record that an incident's timeline shows. The other incidents of a storm get theirs once the page has been sent. */
  private note({ receiver }: OutboxEntry, pending: Pending, status: DeliveryStatus, now: number, error?: string): void {
    const { messageId, at, report, bundleSize } = pending;
    const { reason, severity, notice, others = [] } = report;
    if (reason === "refresh" || notice || !report.incident) return;
    for (const { incident } of [report, ...(status === "sent" ? others : [])]) {
      const row = { message_id: messageId, incident_id: incident, receiver, reason, severity, incident_count: bundleSize + others.length };
      const outcome = { status, finished_at: status === "pending" ? null : now, error: error ?? null };
      this.changes.deliveries.set(`${messageId} ${incident}`, { ...row, queued_at: at, ...outcome });
    }
  }
}

export type Outcome =
  | { status: "sent"; thread?: string; messageId: string; bundleSize: number }
  | { status: "rejected"; error: string }
  | { status: "failed"; maybeSent: boolean };

/** What the destination will hold once all that is pending has been sent. */
export const latestReport = ({ pending, delivered }: OutboxEntry): Report | null => pending.at(-1)?.report ?? delivered;
