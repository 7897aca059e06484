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
  /** Every client that has a part in it, of which the evidence names only a few. */
  clients?: string[];
  /** The config marks this queue as critical. */
  critical?: boolean;
}

export interface Check {
  /** High loses messages; medium stalls them, or will; low wastes effort or needs care. */
  risk: Risk;
  title: string;
  why: string;
  fix: string;
  /** The parts of a snapshot that the check needs, beside the queues. */
  needs: PartName[];
  find(audited: AuditedCluster): Occurrence[];
}

type Seen = Pick<Occurrence, "evidence" | "clients">;

/** For a check that looks at one queue at a time, and gives its evidence where the queue has the flaw. */
export const eachQueue =
  (evidenceOf: (queue: AuditedQueue, audited: AuditedCluster) => Seen | string | null): Check["find"] =>
  (audited) =>
    audited.queues.flatMap((queue) => {
      const seen = evidenceOf(queue, audited);
      if (seen === null) return [];
      const { vhost, name, critical } = queue;
      return [{ kind: "queue", vhost, name, ...(typeof seen === "string" ? { evidence: seen } : seen), critical }];
    });

const namesOf = (subscriptions: Subscription[]): string[] => [...new Set(subscriptions.map(({ connection }) => clientName(connection)))];

export const clientsOf = (subscriptions: Subscription[]): string => list(namesOf(subscriptions));

export const seenOn = (subscriptions: Subscription[], evidence: string): Seen => ({ evidence, clients: namesOf(subscriptions) });

export const someOf = (flawed: Subscription[], all: Subscription[], more = ""): Seen =>
  seenOn(flawed, `Seen on ${count(flawed.length)} of ${plural(all.length, "consumer")}: ${clientsOf(flawed)}.${more}`);
