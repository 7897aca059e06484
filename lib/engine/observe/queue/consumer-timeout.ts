import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";

export const BROKERS_CONSUMER_TIMEOUT_SECONDS = 1800;

/** The queue's own, or else the one in the broker's config, which it lists with each consumer from 3.12. Null where neither shows. */
export const statedTimeout = ({ settings }: Queue, consumers: readonly Consumer[] | null): number | null =>
  settings.consumerTimeoutSeconds ?? consumers?.[0]?.timeoutSeconds ?? null;
