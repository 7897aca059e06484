import { count, list, plural } from "@/lib/text/quantities";
import { type PartName, type AuditedCluster, type AuditedQueue, type Subscription, clientName } from "./input";

/** Highest first. */
export const RISKS = ["high", "medium", "low"] as const;
export type Risk = (typeof RISKS)[number];

/** One place that has a flaw. */
export interface Occurrence {
  kind: "queue" | "client" | "policy" | "cluster";
  vhost: string | null;
  name: string;
  /** What was seen there, in plain text that holds names from the broker. */
  evidence: string;
  /** The config marks this queue as critical. */
  critical?: boolean;
}

export interface Check {
  /** High loses messages; medium stalls them, or will; low wastes effort or needs care. */
  risk: Risk;
  title: string;
  why: string;
  fix: string;
  /** What it cannot do without, beside the queues. */
  needs: PartName[];
  find(audited: AuditedCluster): Occurrence[];
}

/** For a check that looks at one queue at a time, and gives its evidence where the queue has the flaw. */
export const eachQueue =
  (evidenceOf: (queue: AuditedQueue, audited: AuditedCluster) => string | null): Check["find"] =>
  (audited) =>
    audited.queues.flatMap((queue) => {
      const evidence = evidenceOf(queue, audited);
      return evidence === null ? [] : [{ kind: "queue", vhost: queue.vhost, name: queue.name, evidence, critical: queue.critical }];
    });

export const clientsOf = (subscriptions: Subscription[]): string =>
  list([...new Set(subscriptions.map(({ connection }) => clientName(connection)))]);

export const someOf = (flawed: Subscription[], all: Subscription[]): string =>
  `Seen on ${count(flawed.length)} of ${plural(all.length, "consumer")}: ${clientsOf(flawed)}.`;
