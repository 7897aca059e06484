import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Config } from "@/lib/config/config";
import type { Message } from "@/lib/engine/notify/message";
import { type Health, UNTRIED } from "@/lib/store/alerting/deliveries";
import { list, plural } from "@/lib/text/quantities";
import { Destination, type OutboxOwner } from "./destination";
import { createHeartbeat } from "./heartbeat";
import { type Notice, noticeMessage, recipientsOf } from "./notice";
import { Outbox, type Recipient } from "./outbox";
import { dropUnknown, endAllAt } from "./removal";
import { receiverNotice } from "./retry";
import { recipientOf } from "./send";

const WAKE_EVERY_MS = 1000;
const DRAIN_MS = 3000;
/** How long a notice of something that has happened, and has no end of its own, stays open. */
const EVENT_LASTS_MS = 3_600_000;

export interface DeliveryOptions {
  config(): Config;
  log: Logger;
  /** Whether polls are being made and saved. The heartbeat stops while they are not. */
  polling(): boolean;
}

/** Runs a `Destination` for each receiver, over the outboxes of this worker's jobs. It never touches the store. */
export class Delivery {
  /** Notices about Thump itself. The worker with the maintenance lease saves them, by setting `save`. */
  readonly notices: OutboxOwner = { outbox: new Outbox("", () => ""), maySend: () => true, save: async () => {}, openIncidents: () => [] };
  private readonly owners = new Set([this.notices]);
  private readonly destinations = new Map<string, Destination>();
  private readonly events = new Map<Notice, NodeJS.Timeout>();
  private stopped = false;
  private readonly beat;
  private readonly timer = setInterval(() => this.wake(), WAKE_EVERY_MS);

  constructor(private readonly options: DeliveryOptions) {
    this.beat = createHeartbeat(options.log);
    this.configChanged();
  }

  recipients(): Recipient[] {
    return this.options.config().receivers.map(recipientOf);
  }

  register(owner: OutboxOwner): void {
    this.owners.add(owner);
  }

  /** Lets an attempt under way finish, unless `stop` has already waited for it. The rest stays in the outbox for the next holder. */
  async unregister(owner: OutboxOwner): Promise<void> {
    this.owners.delete(owner);
    if (this.stopped) return;
    await Promise.all([...this.destinations.values()].map((destination) => destination.doneWith(owner.outbox)));
  }

  enqueue(outbox: Outbox, messages: readonly Message[]): void {
    const recipients = new Map(this.recipients().map((recipient) => [recipient.name, recipient]));
    for (const message of messages) {
      const to = recipients.get(message.receiver);
      if (to) outbox.add(message, to);
    }
  }

  /** Call it once an outbox has been read from the store, with the health that was saved there. */
  restored(outbox: Outbox, saved: ReadonlyMap<string, Health>): void {
    const now = Date.now();
    for (const recipient of this.recipients()) outbox.bind(recipient, now);
    for (const destination of this.destinations.values()) {
      if (destination.removed) endAllAt(outbox, recipientOf(destination.receiver), now);
      else if (!destination.health.trouble) destination.health = saved.get(destination.receiver.name) ?? destination.health;
    }
    const stranded = dropUnknown(outbox, (destination) => this.destinations.has(destination), now);
    if (stranded.length === 0) return;
    const names = list([...new Set(stranded.map(({ receiver }) => receiver))]);
    this.event({
      id: "pages-left-open",
      title: `Thump cannot end ${plural(stranded.length, "page")} at ${names}`,
      summary:
        "Its key was changed or removed while Thump was stopped, and Thump stores no key. Open incidents go to the present receivers.",
      nextStep: "Close what is open under the old key. A key that is changed by a reload needs none of this.",
    });
  }

  configChanged(): void {
    const { config, log } = this.options;
    const { receivers } = config();
    const gone = [...this.destinations].filter(([id, { removed }]) => !removed && !receivers.some(({ destination }) => destination === id));
    const onHealth = (name: string, health: Health) => this.notice(receiverNotice(name, health), ({ name: other }) => other !== name);
    for (const receiver of receivers) {
      // A new address for a receiver that was failing ends that notice with its first success.
      const health = gone.find(([, { receiver: old }]) => old.name === receiver.name)?.[1].health ?? UNTRIED;
      const known = this.destinations.get(receiver.destination);
      if (known?.removed) known.health = { ...health, restUntil: 0 };
      if (known) known.configure(receiver);
      else {
        const context = { log, config, owners: () => [...this.owners], onHealth };
        this.destinations.set(receiver.destination, new Destination(receiver, { ...health, restUntil: 0 }, context));
      }
    }
    for (const [, destination] of gone) {
      const { receiver, health } = destination;
      destination.removed = true;
      for (const { outbox } of this.owners) endAllAt(outbox, recipientOf(receiver), Date.now());
      if (health.failing && !receivers.some(({ name }) => name === receiver.name)) {
        this.notice({ ...receiverNotice(receiver.name, UNTRIED), summary: `${receiver.name} has left the config.` });
      }
    }
    this.wake();
  }

  notice(notice: Notice, wanted: (recipient: Recipient) => boolean = () => true): void {
    const { outbox } = this.notices;
    const now = Date.now();
    const candidates = this.recipients().filter(wanted);
    const topic = noticeMessage(notice, "", now).reports[0].incident;
    // The receivers may have changed since it opened.
    const holders = new Set([...outbox.entries.values()].filter((entry) => entry.topic === topic).map(({ destination }) => destination));
    const chosen =
      notice.over && holders.size > 0 ? candidates.filter(({ destination }) => holders.has(destination)) : recipientsOf(notice, candidates);
    for (const to of chosen) outbox.add(noticeMessage(notice, to.name, now), to);
    void this.notices.save().then(() => this.wake());
  }

  /** Reports something that has happened. Only machines get its end, which comes an hour later or when Thump stops. */
  event(notice: Notice, wanted?: (recipient: Recipient) => boolean): void {
    this.options.log[notice.severity === "info" ? "info" : "error"](`${notice.title}. ${notice.summary}`);
    this.notice(notice, wanted);
    this.events.set(notice, setTimeout(() => this.endEvent(notice), EVENT_LASTS_MS).unref());
  }

  wake(): void {
    const { config, polling } = this.options;
    const destinations = [...this.destinations.values()];
    for (const destination of destinations) destination.wake();
    const { heartbeatUrl } = config();
    if (heartbeatUrl && polling() && !destinations.some(({ isBlocked }) => isBlocked)) void this.beat(heartbeatUrl);
  }

  /** Gives attempts under way a moment to finish. With `drain`, for when the outboxes cannot be saved, it sends what it can in that time. */
  async stop(drain: boolean): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    for (const notice of this.events.keys()) this.endEvent(notice);
    const all = [...this.destinations.values()];
    const timeUp = sleep(DRAIN_MS, undefined, { ref: false });
    // The settings of a removed destination go with this process.
    const draining = all.filter(({ removed }) => drain || removed);
    await Promise.race([Promise.all(draining.map((destination) => (destination.wake(), destination.idle()))), timeUp]);
    await Promise.race([Promise.all(all.map((destination) => destination.stop())), timeUp]);
  }

  private endEvent(notice: Notice): void {
    clearTimeout(this.events.get(notice));
    this.events.delete(notice);
    this.notice({ ...notice, over: true }, ({ capabilities }) => !capabilities.people);
  }
}
