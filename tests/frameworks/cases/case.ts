import type { Client, ClientKind } from "../clients";

/** Seconds from when Thump starts. Clients start before it. */
export const BREAKS = 210;
export const ENDS = 600;

export interface QueueOptions {
  arguments?: Record<string, string | number>;
  /** A fanout exchange to bind it to. */
  exchange?: string;
}

/** What a case plays with. Everything is in the case's own vhost. */
export interface Stage {
  /** The moment `BREAKS`, for a client that breaks by itself. */
  breaksAt: number;
  at(seconds: number): Promise<void>;
  queue(name: string, options?: QueueOptions): Promise<void>;
  /** Sets the consumer timeout of one queue, by policy. */
  consumerTimeout(queue: string, seconds: number): Promise<void>;
  start(kind: ClientKind, settings?: object, words?: string[]): Client;
  /** Keeps something for the scoring that only the run can know. */
  note(name: string, value: string | number): void;
}

/** One alert in one message that reached the receiver. */
export interface Heard {
  /** From when Thump started. */
  seconds: number;
  incident: string;
  rule: string;
  severity: string;
  firing: boolean;
  labels: Record<string, string>;
  /** The title, summary, time left and next step. */
  text: string;
  timeLeft: string | null;
}

export type Notes = Record<string, string | number>;

export interface Case {
  title: string;
  /** A Celery app has one to itself, since each uses the queue `celery`. The rest share `/`. */
  vhost?: string;
  /** Its queues and services. An alert belongs to the case whose vhost or name it bears. */
  names: string[];
  /** The brokers that it can be played on. */
  runsOn?(version: string): boolean;
  play(stage: Stage): Promise<void>;
  /**
   * What must hold of the alerts that fired after `BREAKS`, each under the words that report it. Nothing may fire before.
   * A case without it stays healthy, and nothing may fire at all.
   */
  right?(alerts: Heard[], notes: Notes, brokerVersion: string): Record<string, boolean>;
}
