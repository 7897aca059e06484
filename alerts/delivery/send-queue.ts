import { hash } from "node:crypto";
import type { DeliveryError } from "@/alerts/receivers/receiver";
import type { Capabilities } from "@/lib/config/policy";
import type { Message, Report } from "@/lib/engine/notify/message";
import { MOST_AT_ONCE, WINDOW_MS } from "@/lib/engine/notify/storms";
import type { OutboxEntry, Pending } from "@/lib/store/alerting/outbox";
import { groupBy } from "@/lib/text/grouping";
import { isNews } from "./merge";
import type { Outbox, Outcome, Recipient } from "./outbox";
import { pauseMs } from "./retry";

/** After this many failures the message itself may be the cause, so another one is tried. */
const FAILURES_BEFORE_PASSING_BY = 3;
/** More messages than this, waiting for people, are sent as one. */
const MOST_WAITING = 8;

interface Item {
  outbox: Outbox;
  entry: OutboxEntry;
  pending: Pending;
}

export interface Attempt {
  outbox: Outbox;
  message: Message;
  thread: string | null;
  /** Records what came of it. `now` is the wall clock, and `elapsedMs` one that is never set. */
  finish(result: { thread?: string } | { error: DeliveryError }, now: number, elapsedMs: number): void;
}

/** Lower goes first: news by severity, then what ends or quiets something, then the rest. */
function rankOf(report: Report): number {
  if (isNews(report) || (report.others && report.reason === "updated")) return { critical: 0, warning: 1, info: 2 }[report.severity];
  if (!report.incident) return 5;
  return report.ended || report.reason === "acknowledged" ? 3 : 4;
}

const urgencyOf = ({ pending }: OutboxEntry): number => pending.reduce((least, { report }) => Math.min(least, rankOf(report)), Infinity);

/** Decides what one destination is sent next, and when. It does no I/O and reads no clock. */
export class SendQueue {
  /** In a row, whatever the message. */
  failures = 0;
  private pausedUntil = 0;
  /** The most urgent message keeps failing, and is not due again before `latestRetryAt`. */
  private passingBy = false;
  private latestRetryAt = 0;
  private readonly inStorm = new WeakMap<Pending, number>();
  private retries = new WeakMap<Pending, { failures: number; notBefore: number }>();

  constructor(
    public recipient: Recipient,
    private readonly spacingMs: number,
  ) {}

  /** New settings may be the cure, so everything is tried again at once. */
  retryNow(outboxes: Outbox[]): void {
    this.failures = this.pausedUntil = this.latestRetryAt = 0;
    this.retries = new WeakMap();
    for (const { pending } of this.itemsIn(outboxes)) delete pending.refused;
  }

  /** What waits for this destination, refused or not. */
  itemsIn(outboxes: Outbox[]): Item[] {
    const items: Item[] = [];
    for (const outbox of outboxes) {
      for (const entry of outbox.entries.values()) {
        const [pending] = entry.pending;
        if (pending && entry.destination === this.recipient.destination) items.push({ outbox, entry, pending });
      }
    }
    return items;
  }

  /** The attempt to make now, or else how long to wait: Infinity if there is nothing to send. */
  next(outboxes: Outbox[], now: number, elapsedMs: number): Attempt | number {
    const { capabilities } = this.recipient;
    // A page is never given up on.
    const items = this.itemsIn(outboxes).filter(({ pending }) => !pending.refused || capabilities.pages);
    const dueAt = ({ pending }: Item) => Math.max(this.pausedUntil, this.retries.get(pending)?.notBefore ?? 0);
    const first = this.mostUrgent(items.filter((item) => dueAt(item) <= elapsedMs));
    if (!first) return items.reduce((soonest, item) => Math.min(soonest, dueAt(item)), Infinity) - elapsedMs;
    return this.attempt(first, bundleOf(first, items, capabilities, now));
  }

  /** Among equals, one that is not part of a storm goes first, and then the oldest. */
  private mostUrgent(items: Item[]): Item | undefined {
    const unseen = items.filter(({ pending }) => !this.inStorm.has(pending));
    for (const alike of groupBy(unseen, ({ pending }) => `${pending.at} ${pending.report.alerts[0].rule}`).values()) {
      for (const { pending } of alike) this.inStorm.set(pending, Number(alike.length > MOST_AT_ONCE));
    }
    const failures = ({ pending }: Item) => (this.passingBy ? (this.retries.get(pending)?.failures ?? 0) : 0);
    const inStorm = ({ pending }: Item) => this.inStorm.get(pending) ?? 0;
    const compare = (one: Item, other: Item) =>
      failures(one) - failures(other) ||
      urgencyOf(one.entry) - urgencyOf(other.entry) ||
      inStorm(one) - inStorm(other) ||
      one.pending.at - other.pending.at;
    return items.reduce<Item | undefined>((best, item) => (best && compare(best, item) <= 0 ? best : item), undefined);
  }

  private attempt({ outbox, entry, pending }: Item, bundle: Item[]): Attempt {
    const { name, capabilities } = this.recipient;
    const reports = bundle.map((item) => outbox.startSending(item.entry, item.pending, capabilities)) as Message["reports"];
    const threaded = capabilities.people && capabilities.updates && bundle.length === 1;
    const ids = [...new Set(bundle.map((item) => item.pending.messageId))].sort();
    // Several messages in one need an id of their own: a mailbox drops a message whose id it has seen.
    const messageId = ids.length > 1 ? hash("sha256", ids.join()).slice(0, 24) : pending.messageId;
    return {
      outbox,
      message: { id: messageId, receiver: name, at: pending.at, reports },
      thread: threaded ? entry.thread : null,
      finish: (result, now, elapsedMs) => {
        const outcome: Outcome =
          "error" in result
            ? this.failed(bundle, result.error, elapsedMs)
            : { status: "sent", thread: threaded ? result.thread : undefined, messageId, bundleSize: bundle.length };
        if (outcome.status === "sent") [this.failures, this.passingBy] = [0, false];
        this.pausedUntil = Math.max(this.pausedUntil, elapsedMs + this.spacingMs);
        for (const item of bundle) outbox.settle(item.entry, outcome, capabilities, now);
      },
    };
  }

  /** After a pause the most urgent message is always the first to be tried. Another is tried only straight after that one fails. */
  private failed(bundle: Item[], error: DeliveryError, elapsedMs: number): Outcome {
    const { capabilities } = this.recipient;
    const failures = 1 + bundle.reduce((most, { pending }) => Math.max(most, this.retries.get(pending)?.failures ?? 0), 0);
    const suspect = error.fault === "message" || (error.fault !== "settings" && failures >= FAILURES_BEFORE_PASSING_BY && !this.passingBy);
    const notBefore = suspect ? elapsedMs + pauseMs(error, failures, capabilities) : 0;
    for (const { pending } of bundle) this.retries.set(pending, { failures, notBefore });
    this.failures++;
    this.passingBy = suspect && error.fault !== "message";
    if (!suspect) this.pausedUntil = Math.max(this.latestRetryAt, elapsedMs + pauseMs(error, this.failures, capabilities));
    else if (this.passingBy) this.latestRetryAt = notBefore;
    return error.fault === "message"
      ? { status: "rejected", error: error.message }
      : { status: "failed", maybeSent: error.fault === "unanswered" };
  }
}

/** The reports that share a message with `first`. People who have fallen behind get all of a cluster's news in one. */
function bundleOf(first: Item, items: Item[], { people }: Capabilities, now: number): Item[] {
  const own = items.filter(({ outbox }) => outbox === first.outbox);
  const isEdit = ({ pending }: Item) => pending.report.reason === "updated";
  const news = people && first.outbox.cluster && !isEdit(first) ? own.filter((item) => !isEdit(item)) : [];
  const isBehind =
    news.some(({ pending }) => now - pending.at > WINDOW_MS) || new Set(news.map(({ pending }) => pending.messageId)).size > MOST_WAITING;
  return isBehind ? news : own.filter(({ pending }) => pending.messageId === first.pending.messageId);
}
