import type { z } from "zod";
import type { ReceiverKind } from "@/lib/config/vocabulary";
import type { Message } from "@/lib/engine/notify/message";

/** A picture of the message's queue. No alert may be lost for want of it. */
export interface Chart {
  /** A PNG, or null where nothing was measured. */
  draw(): Promise<Buffer | null>;
  failed(error: unknown): void;
}

interface Attempt {
  /** The base of every link. */
  publicUrl: string;
  /** The deadline. */
  signal: AbortSignal;
  /** What `send` returned for this incident before. */
  thread: string | null;
  /** Given with news of one queue. */
  chart?: Chart;
}

export interface Receiver<Schema extends z.ZodType = z.ZodType> extends ReceiverKind<Schema> {
  /** The least time between two messages that the service allows. */
  spacingMs: number;
  /** Rejects with a `DeliveryError`. May return a handle on what it posted, to be given back with the incident's next message. */
  send(message: Message, settings: z.output<Schema>, attempt: Attempt): Promise<string | undefined>;
}

export const defineReceiver = <Schema extends z.ZodType>(receiver: Receiver<Schema>): Receiver<Schema> => receiver;

/**
 * "passing": it was not taken; try again soon. "unanswered": the same, but it may have been taken.
 * "settings": nothing gets through until somebody mends the receiver, so keep the message and try seldom.
 * "message": the service will never take this one.
 */
export type Fault = "passing" | "unanswered" | "settings" | "message";

/** Its text is free of secrets. */
export class DeliveryError extends Error {
  constructor(
    message: string,
    readonly fault: Fault = "passing",
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}
