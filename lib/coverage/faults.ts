import type { Load } from "@/lib/simulator/queue";
import type { PresentQueue } from "./present";
import { type Traffic, failing } from "./traffic";

export const FAULT_IDS = [
  "consumers-die",
  "consumers-hang",
  "one-hangs",
  "consumers-slow",
  "all-fail",
  "traffic-doubles",
  "publisher-stops",
] as const;
export type FaultId = (typeof FAULT_IDS)[number];

export interface Explanation {
  why: string;
  /** A step, or a piece of config, that would have someone hear. */
  fix: string | null;
}

/** How large the faults are that come in more than one size. */
export interface FaultSizes {
  /** What slowed consumers finish, as a share of what arrives. */
  finishedShare: number;
  failedShare: number;
  /** Arrivals, as a multiple of the present ones. */
  trafficFactor: number;
}

/** Those that the titles name. */
export const USUAL_SIZES: FaultSizes = { finishedShare: 0.5, failedShare: 1, trafficFactor: 2 };

export interface Fault {
  title: string;
  /** Work stops or is lost, so a message that wakes nobody is not enough. */
  stopsWork: boolean;
  /** What it changes. Null where it cannot happen to this queue. */
  change(traffic: Traffic, sizes: FaultSizes, queue: PresentQueue): Partial<Load> | null;
  /** Set where the fault would leave no trace on the broker. */
  unseen?(traffic: Traffic): Explanation | null;
}

const AUTO_ACK: Explanation = {
  why: "its consumers use auto-ack, so the broker counts a message as done once it is sent",
  fix: "Consume with manual acks and a prefetch.",
};
const CELERY: Explanation = {
  why: "Celery acks a task whether or not it fails",
  fix: "Set task_acks_late = True and task_acks_on_failure_or_timeout = False, and give the queue a dead-letter exchange.",
};

const behindAutoAck = ({ acks }: Traffic): Explanation | null => (acks === "on-delivery" ? AUTO_ACK : null);

export const FAULTS: Record<FaultId, Fault> = {
  "consumers-die": { title: "consumers die", stopsWork: true, change: () => ({ consumers: 0, pollEverySeconds: 0 }) },
  "consumers-hang": {
    title: "consumers hang",
    stopsWork: true,
    change: ({ consumers }) => (consumers > 0 ? { hung: consumers } : null),
    unseen: behindAutoAck,
  },
  "one-hangs": {
    title: "one consumer hangs",
    stopsWork: false,
    change: ({ consumers }) => (consumers > 1 ? { hung: 1 } : null),
    unseen: behindAutoAck,
  },
  "consumers-slow": {
    title: "consumers slow down",
    stopsWork: false,
    change: ({ consumers, perSecond }, { finishedShare }) =>
      consumers > 0 ? { perConsumerPerSecond: (perSecond * finishedShare) / consumers } : null,
    unseen: behindAutoAck,
  },
  "all-fail": {
    title: "every message fails",
    stopsWork: true,
    change: ({ consumers }, { failedShare }, queue) => (consumers > 0 ? failing(queue, failedShare) : null),
    unseen: (traffic) => (traffic.acks === "celery" ? CELERY : behindAutoAck(traffic)),
  },
  "traffic-doubles": {
    title: "traffic doubles",
    stopsWork: false,
    change: ({ capacityPerSecond, isIdle, perSecond }, { trafficFactor }) =>
      capacityPerSecond === null || isIdle ? null : { publishPerSecond: trafficFactor * perSecond },
  },
  "publisher-stops": { title: "the publisher stops", stopsWork: false, change: ({ isIdle }) => (isIdle ? null : { publishPerSecond: 0 }) },
};
