import type { QueueType } from "@/lib/rabbitmq/snapshot";
import type { ListedQueue } from "@/lib/store/views/queues";

export type QueueItem = Omit<
  ListedQueue,
  "queue" | "consumerViews" | "learned" | "verdicts" | "roleReason" | "deadLettersTo" | "deadLettersFrom"
> & {
  type: QueueType;
};

export interface QueueList {
  total: number;
  items: QueueItem[];
}

/** Leaves out what only one queue's own page needs. */
export function itemOf({
  queue,
  consumerViews,
  learned,
  verdicts,
  roleReason,
  deadLettersTo,
  deadLettersFrom,
  ...item
}: ListedQueue): QueueItem {
  return { ...item, type: queue.type };
}
