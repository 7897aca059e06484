import type { Channel, ConsumeMessage, Options } from "amqplib";
import type { Broker } from "@/tests/support/broker";
import type { QueueOptions, TrafficQueue } from "@/tests/support/traffic/queue";
import type { Traffic } from "@/tests/support/traffic/traffic";

/** Seconds from Thump's first poll. Faults begin at `FAULT`; the whole broker is paused at `FREEZE`. */
export const FAULT = 60;
export const FREEZE = 570;
export const THAW = 595;
export const END = 660;

/** What a scenario plays on. */
export interface Stage {
  broker: Broker;
  traffic: Traffic;
  /** Declares a queue whose truth is recorded. */
  queue(name: string, options?: QueueOptions): Promise<TrafficQueue>;
  /** A channel on a connection of its own, for what the traffic generator does not do. */
  channel(connectionName?: string): Promise<Channel>;
  at(seconds: number): Promise<void>;
  /** Calls `act` this often until the run ends. */
  every(seconds: number, act: () => unknown): void;
  /** Records a true figure for the checks. */
  note(name: string, value: number): void;
  onEnd(close: () => unknown): void;
}

export type Scenario = (stage: Stage) => Promise<unknown>;

export const send = (channel: Channel, queue: string, options?: Options.Publish) => channel.sendToQueue(queue, Buffer.from("{}"), options);

export async function consume(stage: Stage, queue: string, prefetch: number, handle: (message: ConsumeMessage, channel: Channel) => void) {
  const channel = await stage.channel();
  await channel.prefetch(prefetch);
  await channel.consume(queue, (message) => message && handle(message, channel));
}
