import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Config } from "@/lib/config/config";
import type { Message } from "@/lib/engine/notify/message";
import type { Db } from "@/lib/store/database";
import { type Health, UNTRIED, readReceiverHealth } from "@/lib/store/alerting/deliveries";
import { MAINTENANCE, type Lease, lastingLease } from "@/lib/store/leases/lease";
import { enqueue, finish } from "@/lib/store/alerting/outbox";
import { Courier, type Sender } from "./courier";
import { createHeartbeat } from "./heartbeat";
import { createJournal } from "./journal";
import { type Notice, noticeMessages } from "./notice";
import { Tray } from "./tray";

const SWEEP_EVERY_MS = 5000;
const DRAIN_MS = 3000;

export interface DeliveryOptions {
  db: Db;
  config(): Config;
  log: Logger;
  /** Whether polls are being made and saved. The heartbeat stops while they are not. */
  polling(): boolean;
}

/** The sending of one lease's messages. Nothing in it rejects. */
export interface Dispatch {
  /** Call it after every commit, good or bad. Messages that are not `stored` are its own to store, so do not enqueue them later. */
  send(messages: readonly Message[], stored: boolean): void;
  /** Writes down what the store refused earlier. */
  settle(): Promise<unknown>;
  /** Lets an attempt under way finish. The rest stays in the outbox for the next holder. */
  close(): Promise<void>;
}

export interface Delivery {
  /** Starts on what the outbox has for this lease. */
  carry(lease: Lease): Dispatch;
  /** Call it after a reload. */
  wake(): void;
  /** Tells the receivers something about Thump itself, even if the store is down. Never rejects. */
  notice(notice: Notice): Promise<void>;
  /** The same, but never through the store. */
  noticeFromMemory(notice: Notice): void;
  /** Gives attempts under way a moment to finish. The rest stays in the outbox. */
  stop(): Promise<void>;
}

/** Hands what is in the outbox to a courier for each receiver, so that none waits for another. */
export function startDelivery({ db, config, log, polling }: DeliveryOptions): Delivery {
  const couriers = new Map<string, Courier>();
  const trays = new Set<Tray>();
  const itself: Sender = { lease: lastingLease(MAINTENANCE, db), journal: createJournal(db, log) };
  const ownNotices: Message[] = [];
  const beat = createHeartbeat(log);
  let sweeping = Promise.resolve();
  let sweepAsked = false;
  let tookOver = false;
  let stopped = false;

  const drop = ({ id }: Message, { journal }: Sender) =>
    void journal.write((trx) => finish(trx, [id], { status: "dropped", at: Date.now() }));

  async function savedHealth(receiver: { name: string; kind: string }): Promise<Health | null> {
    const [saved] = await readReceiverHealth(db, [receiver]).catch(() => []);
    return saved ? { lastSentAt: saved.lastSentAt, trouble: saved.trouble, failing: saved.failing, restUntil: saved.restUntil } : null;
  }

  async function matchCouriersToConfig(): Promise<void> {
    const { receivers } = config();
    for (const [name, courier] of couriers) {
      if (receivers.some((receiver) => receiver.name === name)) continue;
      couriers.delete(name);
      void courier.stop().then((left) => left.forEach(({ message, sender }) => drop(message, sender)));
    }
    const inherits = tookOver;
    tookOver = false;
    for (const receiver of receivers) {
      const known = couriers.get(receiver.name);
      const courier = known ?? new Courier(receiver, UNTRIED, { db, log, config, report });
      couriers.set(receiver.name, courier);
      courier.configure(receiver);
      if (inherits || !known) courier.inherit(await savedHealth(receiver));
    }
  }

  function handOut(messages: Message[], sender: Sender): void {
    for (const message of messages) {
      const courier = couriers.get(message.receiver);
      if (courier) courier.add(message, sender);
      else drop(message, sender);
    }
  }

  async function sweep(): Promise<void> {
    sweepAsked = false;
    if (stopped) return;
    const open = [...trays];
    await matchCouriersToConfig();
    for (const tray of open) {
      const messages = await tray.collect();
      if (trays.has(tray)) handOut(messages, tray);
    }
    handOut(ownNotices.splice(0), itself);
    await itself.journal.write();
    const { heartbeatUrl } = config();
    if (heartbeatUrl && inStep() && polling() && ![...couriers.values()].some(({ failing }) => failing)) void beat(heartbeatUrl);
  }

  const inStep = () => [...trays].every((tray) => tray.inStep);

  function wake(): void {
    if (sweepAsked) return;
    sweepAsked = true;
    sweeping = sweeping.then(sweep);
  }

  function sendFromMemory(messages: Message[]): void {
    ownNotices.push(...messages);
    wake();
  }

  const messagesOf = (notice: Notice, except?: string) =>
    noticeMessages(
      notice,
      config().receivers.filter(({ name }) => name !== except),
      Date.now(),
    );

  async function report(notice: Notice, except?: string): Promise<void> {
    const messages = messagesOf(notice, except);
    await db
      .transaction()
      .execute((trx) => enqueue(trx, messages))
      .then(wake, () => sendFromMemory(messages));
  }

  function carry(lease: Lease): Dispatch {
    const tray = new Tray(lease, log);
    trays.add(tray);
    tookOver = true;
    wake();
    return {
      send(messages, stored) {
        tray.add(messages, stored);
        if (messages.length > 0) wake();
      },
      settle: () => tray.journal.write(),
      async close() {
        trays.delete(tray);
        await Promise.all([...couriers.values()].map((courier) => courier.withdraw(tray)));
        await tray.journal.write();
      },
    };
  }

  const timer = setInterval(wake, SWEEP_EVERY_MS);
  return {
    carry,
    wake,
    notice: (notice) => report(notice),
    noticeFromMemory: (notice) => sendFromMemory(messagesOf(notice)),
    async stop() {
      clearInterval(timer);
      await sweeping;
      stopped = true;
      const everyone = [...couriers.values()];
      const timeUp = sleep(DRAIN_MS, undefined, { ref: false });
      // With the store failing, what is not sent now is lost.
      if (!inStep()) await Promise.race([Promise.all(everyone.map((courier) => courier.idle())), timeUp]);
      await Promise.race([Promise.all(everyone.map((courier) => courier.stop())), timeUp]);
      for (const { journal } of [...trays, itself]) await journal.write();
    },
  };
}
