/** What differs between versions of RabbitMQ. An unknown version is taken to be an older one. */
import type { QueueType } from "@/lib/rabbitmq/snapshot";

const FROM_4_3 = /^(?:4\.(?:[3-9]|\d\d)|[5-9]|\d\d)/;

const isBefore43 = (version: string | null): boolean => !FROM_4_3.test(version ?? "");

/** Whether `basic.nack` counts towards a delivery limit, as `basic.reject` does. */
export const countsNacks = isBefore43;

/** Whether the consumer timeout cancels the consumer and leaves its channel open, where it used to close the channel. */
export const cancelsOnTimeout = (version: string | null): boolean => !isBefore43(version);

export const hasConsumerTimeout = (type: QueueType, version: string | null): boolean => type === "quorum" || isBefore43(version);
