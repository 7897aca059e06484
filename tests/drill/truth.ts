import type { Totals } from "@/tests/support/traffic/ledger";
import type { Case } from "./cases/case";

/** What really happened in a run of the drill. Times are milliseconds since the epoch. */
export interface Truth {
  seed: number;
  brokerVersion: string;
  /** When Thump started. */
  startedAt: number;
  cases: CaseTruth[];
  /** When each entry of a queue's `ages` was taken, about once a second. */
  sampledAt: number[];
  longestStallMs: number;
}

export interface CaseTruth {
  title: string;
  queues: QueueTruth[];
  fault?: FaultTruth;
}

export interface QueueTruth {
  name: string;
  inOrder: boolean;
  /** The oldest message's age in seconds. Null where no estimate is scored: a stream, or messages with timestamps. */
  ages: number[] | null;
  /** At each of `sampledAt`: the running totals, and the waits of those that left since the last. Null for a stream. */
  flows: { totals: Totals; waits: Record<number, number> }[] | null;
}

export interface FaultTruth extends NonNullable<Case["expects"]> {
  /** When it was brought about. A page before this is false. */
  beganAt: number;
  /** When the first message was affected, or Thump started if that was later. Detection is timed from here. */
  affectedAt: number;
  endedAt: number;
  backlogGoneAt: number;
}
