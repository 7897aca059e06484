import type { Logger } from "pino";
import type { Message } from "@/lib/engine/notify/message";
import type { Lease } from "@/lib/store/leases/lease";
import { enqueue, pendingIds, readMessages } from "@/lib/store/alerting/outbox";
import { type Journal, createJournal } from "./journal";

/** One lease's part of the outbox, with the messages that the store would not take. It hands each message out once. */
export class Tray {
  readonly journal: Journal;
  /** Whether the outbox could be read, and all that has happened is recorded, as of the last collection. */
  inStep = false;
  private handedOut = new Set<string>();
  private readonly arrivals: Message[] = [];

  constructor(
    readonly lease: Lease,
    log: Logger,
  ) {
    this.journal = createJournal(lease.db, log);
  }

  /** Those that are not `stored` go into the outbox as soon as it takes them, so that from then on a crash cannot lose them. */
  add(messages: readonly Message[], stored: boolean): void {
    for (const message of messages) this.arrivals.push(message);
    if (!stored && messages.length > 0) void this.journal.write((trx) => enqueue(trx, messages));
  }

  /** What is new, oldest first. One call at a time; it never rejects. */
  async collect(): Promise<Message[]> {
    const recorded = await this.journal.write();
    const stored = await this.newInOutbox(recorded).catch(() => null);
    this.inStep = recorded && stored !== null;
    const arrivals = this.arrivals.splice(0).filter(({ id }) => !this.handedOut.has(id));
    const arrived = new Set(arrivals.map(({ id }) => id));
    const messages = [...(stored ?? []).filter(({ id }) => !arrived.has(id)), ...arrivals];
    for (const { id } of messages) this.handedOut.add(id);
    return messages;
  }

  private async newInOutbox(recorded: boolean): Promise<Message[]> {
    const { db, name } = this.lease;
    const ids = await pendingIds(db, name);
    // Until the journal is written, a message that has been handed out may yet turn up in the outbox.
    if (recorded) this.handedOut = new Set(ids.filter((id) => this.handedOut.has(id)));
    const arrived = new Set(this.arrivals.map(({ id }) => id));
    return readMessages(
      db,
      ids.filter((id) => !this.handedOut.has(id) && !arrived.has(id)),
    );
  }
}
