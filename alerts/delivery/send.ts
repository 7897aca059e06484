import { type Chart, DeliveryError, type Receiver } from "@/alerts/receivers/receiver";
import { RECEIVERS } from "@/alerts/receivers/registry";
import type { Config, ReceiverConfig } from "@/lib/config/config";
import type { Message } from "@/lib/engine/notify/message";
import type { Recipient } from "./outbox";

export const DEADLINE_MS = 10_000;

export const receiverOf = ({ kind }: ReceiverConfig): Receiver => RECEIVERS[kind] as Receiver;

export function recipientOf(receiver: ReceiverConfig): Recipient {
  return { name: receiver.name, destination: receiver.destination, capabilities: receiverOf(receiver).capabilities };
}

/** Without a public address, links still work on the machine that Thump runs on. */
export const linkBase = ({ publicUrl }: Config): string => publicUrl ?? `http://localhost:${process.env.PORT || 3000}`;

export type Result = { thread: string | undefined } | { error: DeliveryError };

/** One attempt, with a deadline. It needs no store, and never rejects. */
export async function send(
  receiver: ReceiverConfig,
  message: Message,
  publicUrl: string,
  thread: string | null = null,
  chart?: Chart,
): Promise<Result> {
  try {
    const attempt = { publicUrl, thread, chart, signal: AbortSignal.timeout(DEADLINE_MS) };
    return { thread: await receiverOf(receiver).send(message, receiver.settings, attempt) };
  } catch (error) {
    // A library's error may quote the settings, so only its class is kept.
    return { error: error instanceof DeliveryError ? error : new DeliveryError(`could not be sent (${(error as Error).name})`) };
  }
}
