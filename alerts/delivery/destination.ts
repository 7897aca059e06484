import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Chart, DeliveryError } from "@/alerts/receivers/receiver";
import type { Config, ReceiverConfig } from "@/lib/config/config";
import type { Incident } from "@/lib/engine/incidents/incident";
import type { Message } from "@/lib/engine/notify/message";
import { WINDOW_MS } from "@/lib/engine/notify/storms";
import type { Health } from "@/lib/store/alerting/deliveries";
import type { Outbox } from "./outbox";
import { afterFailure } from "./retry";
import { linkBase, receiverOf, recipientOf, send } from "./send";
import { type Attempt, SendQueue } from "./send-queue";

/** An outbox, and the job that it belongs to. */
export interface OutboxOwner {
  outbox: Outbox;
  /** False while another worker may have taken over, and while a tick is being saved. */
  maySend(): boolean;
  /** Starts to save the outbox. It waits a moment for that if the store is well, and never rejects. */
  save(): Promise<void>;
  openIncidents(): readonly Incident[];
  chartFor?(message: Message): Chart | undefined;
}

export interface DestinationContext {
  log: Logger;
  config(): Config;
  owners(): OutboxOwner[];
  /** Called when a receiver starts or stops failing. */
  onHealth(receiver: string, health: Health): void;
}

/** A destination that has left the config gets this many tries to take the ends of its alerts: about a day's worth for a pager. */
const MOST_FAILURES_AFTER_REMOVAL = 5000;

/** A late message gets the diagnosis that each of its firing alerts has now. */
function withPresentFigures(message: Message, incidents: readonly Incident[]): Message {
  if (Date.now() - message.at < WINDOW_MS) return message;
  const diagnoses = new Map(incidents.flatMap(({ alerts }) => alerts.map(({ key, diagnosis }) => [key, diagnosis])));
  const present = structuredClone(message);
  for (const alert of present.reports.flatMap(({ alerts }) => alerts)) {
    if (!alert.ended) alert.diagnosis = diagnoses.get(alert.key) ?? alert.diagnosis;
  }
  return present;
}

/** Sends to one address or key, a message at a time and whatever the other destinations do. */
export class Destination {
  /** It has left the config, and only ends what is still open there. */
  removed = false;
  private readonly queue;
  private interruption = new AbortController();
  private running: Promise<void> | null = null;
  private underWay: { outbox: Outbox; done: Promise<void> } | null = null;
  private stopped = false;

  constructor(
    public receiver: ReceiverConfig,
    public health: Health,
    private readonly context: DestinationContext,
  ) {
    this.queue = new SendQueue(recipientOf(receiver), receiverOf(receiver).spacingMs);
  }

  /** Whether alerts are waiting for a receiver that does not take them. */
  get isBlocked(): boolean {
    if (this.removed || !this.health.failing || this.queue.failures === 0) return false;
    return this.queue.itemsIn(this.outboxes()).some(({ pending }) => !(pending.refused && pending.report.ended));
  }

  configure(receiver: ReceiverConfig): void {
    if (this.removed) this.queue.retryNow(this.outboxes());
    this.removed = false;
    if (receiver === this.receiver || JSON.stringify(receiver) === JSON.stringify(this.receiver)) return;
    this.receiver = receiver;
    this.queue.recipient = recipientOf(receiver);
    this.queue.retryNow(this.outboxes());
  }

  wake(): void {
    this.interruption.abort();
    this.running ??= this.run();
  }

  /** Resolves once no message of this outbox is on its way. */
  async doneWith(outbox: Outbox): Promise<void> {
    if (this.underWay?.outbox === outbox) await this.underWay.done;
  }

  async idle(): Promise<void> {
    await this.running;
  }

  /** Lets an attempt under way finish, so that it is recorded. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.interruption.abort();
    await this.running;
  }

  private outboxes = (): Outbox[] => this.context.owners().map(({ outbox }) => outbox);

  private async run(): Promise<void> {
    // `wake` must have set `running` before this can clear it.
    await Promise.resolve();
    while (!this.stopped) {
      const owners = this.context.owners().filter((owner) => owner.maySend());
      const restMs = this.health.restUntil - Date.now();
      const next =
        restMs > 0
          ? restMs
          : this.queue.next(
              owners.map(({ outbox }) => outbox),
              Date.now(),
              performance.now(),
            );
      if (next === Infinity) break;
      if (typeof next === "number") {
        this.interruption = new AbortController();
        await sleep(Math.ceil(next), undefined, { signal: this.interruption.signal }).catch(() => undefined);
      } else {
        this.underWay = {
          outbox: next.outbox,
          done: this.deliver(next, owners.find(({ outbox }) => outbox === next.outbox) as OutboxOwner),
        };
        await this.underWay.done;
      }
    }
    this.running = this.underWay = null;
  }

  private async deliver({ message, thread, finish }: Attempt, owner: OutboxOwner): Promise<void> {
    const { receiver } = this;
    const { config, log } = this.context;
    const present = withPresentFigures(message, owner.openIncidents());
    // An edit of a message that went out as a line of a digest would be posted as a new one.
    const isIdleEdit = this.queue.recipient.capabilities.people && message.reports[0].reason === "updated" && !thread;
    const result = isIdleEdit
      ? { thread: undefined }
      : await send(receiver, present, linkBase(config()), thread, owner.chartFor?.(message));
    const now = Date.now();
    finish(result, now, performance.now());
    // A failure with settings that have since been replaced says nothing of the new ones.
    if (receiver !== this.receiver) this.queue.retryNow(this.outboxes());
    else if ("error" in result) this.failed(result.error, owner.outbox, now);
    else if (!isIdleEdit) {
      log.debug({ receiver: receiver.name, message: message.id }, "Delivered");
      this.setHealth({ lastSentAt: now, trouble: null, failing: false, restUntil: 0 }, owner.outbox);
    }
    await owner.save();
  }

  private failed(error: DeliveryError, outbox: Outbox, now: number): void {
    const { name } = this.receiver;
    if (this.health.trouble?.error !== error.message) this.context.log.warn({ receiver: name }, `Receiver ${name}: ${error.message}`);
    this.setHealth(afterFailure(this.health, error, now), outbox);
    if (!this.removed || (error.fault !== "settings" && this.queue.failures < MOST_FAILURES_AFTER_REMOVAL)) return;
    for (const item of this.queue.itemsIn(this.outboxes())) item.outbox.drop(item.entry, now);
  }

  private setHealth(health: Health, outbox: Outbox): void {
    const changed = health.failing !== this.health.failing;
    this.health = health;
    // Its name may now belong to another destination.
    if (this.removed) return;
    outbox.noteHealth(this.receiver.name, health);
    if (changed) this.context.onHealth(this.receiver.name, health);
  }
}
