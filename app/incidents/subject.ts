import type { Subject } from "@/lib/engine/incidents/incident";
import type { QueueRef } from "@/lib/store/rows/ids";
import { queuePath } from "@/lib/text/links";

export const queueOf = ({ kind, cluster, vhost, name }: Subject): QueueRef | null =>
  kind === "queue" && vhost !== null ? { cluster, vhost, name } : null;

export const clusterPath = (name: string): string => `/cluster?${new URLSearchParams({ name })}`;

/** The page with the evidence. */
export function subjectPath(subject: Subject): string {
  const queue = queueOf(subject);
  return queue ? queuePath(queue) : clusterPath(subject.cluster);
}
