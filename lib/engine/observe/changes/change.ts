import type { QueueId } from "@/lib/rabbitmq/snapshot";

export type ChangeKind =
  | "consumers-started"
  | "consumers-replaced"
  | "consumers-added"
  | "consumers-removed"
  | "consumers-gone"
  | "publisher-came"
  | "publisher-gone"
  | "settings"
  | "bindings"
  | "purge"
  | "node"
  | "note";

/** Something that happened on the broker, or that someone reported, and that may explain a fault. */
export interface Change {
  /** A change that is still going on is given again, in its latest words, under the same id. */
  id: string;
  at: number;
  kind: ChangeKind;
  /** A clause that can follow "after": "billing-worker's 4 consumers were replaced". */
  text: string;
  /** It bears on this service's queues, and on these. With neither, it bears on the whole cluster. */
  service?: string;
  queues?: (Pick<QueueId, "name"> & Partial<QueueId>)[];
  /** Of a note. */
  author?: string;
  url?: string;
}

export const changeId = (kind: string, about: string, at: number): string => `${at.toString(36)} ${kind} ${about}`;

export function bearsOn({ service, queues }: Change, { vhost, name }: QueueId, services: readonly string[]): boolean {
  if (service === undefined && !queues) return true;
  return services.includes(service ?? "") || (queues ?? []).some((queue) => queue.name === name && (queue.vhost ?? vhost) === vhost);
}
