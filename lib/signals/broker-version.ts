/** What differs between versions of RabbitMQ. An unknown version is taken to be an older one. */
import type { QueueType } from "@/lib/rabbitmq/snapshot";

function isBefore43(version: string | null): boolean {
  const [major = 0, minor = 0] = (version ?? "0").split(".").map((part) => parseInt(part));
  return major < 4 || (major === 4 && minor < 3);
}

/** Whether `basic.nack` counts towards a delivery limit, as `basic.reject` does. */
export const countsNacks = isBefore43;

/** Whether the consumer timeout cancels the consumer and leaves its channel open, where it used to close the channel. */
export const cancelsOnTimeout = (version: string | null): boolean => !isBefore43(version);

export const hasConsumerTimeout = (type: QueueType, version: string | null): boolean => type === "quorum" || isBefore43(version);
