import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";

/** What a verdict is about, within one cluster. */
export interface LocalSubject {
  kind: "queue" | "cluster" | "node" | "publisher" | "link";
  vhost: string | null;
  name: string;
}

export const queueSubject = ({ vhost, name }: QueueId): LocalSubject => ({ kind: "queue", vhost, name });

export function subjectKey({ kind, vhost, name }: LocalSubject): string {
  return kind === "queue" ? queueKey({ vhost: vhost ?? "", name }) : JSON.stringify([kind, vhost, name]);
}
