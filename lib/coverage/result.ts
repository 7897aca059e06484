/** What coverage finds, and its wording for the command and the pages. */
import type { QueueRef } from "@/lib/store/rows/ids";
import { duration, plural, rate } from "@/lib/text/quantities";
import type { FaultId } from "./faults";
import type { Notification } from "./play";
import type { Traffic } from "./traffic";

export interface FaultCoverage {
  fault: FaultId;
  title: string;
  /** "message": somebody is told, but nobody is woken. */
  outcome: "page" | "message" | "nobody" | "no-harm";
  /** Nobody would hear, or work would stop and nobody be woken. */
  isGap: boolean;
  /** Soonest first. */
  notifications: Notification[];
  why: string | null;
  fix: string | null;
}

export interface QueueCoverage extends QueueRef {
  team: string | null;
  /** The poll that it starts from. */
  at: number;
  traffic: Traffic;
  /** For how long a fault is played. */
  horizonSeconds: number;
  /** Why there are no `faults`. */
  notPlayed: string | null;
  faults: FaultCoverage[];
}

export const describeNotification = ({ receiver, severity, afterSeconds, escalated }: Notification): string =>
  `${receiver} ${severity} after ${duration(afterSeconds)}${escalated ? " if unacknowledged" : ""}`;

export function describeOutcome({ outcome, notifications, why }: FaultCoverage): string {
  if (outcome === "nobody" || outcome === "no-harm") return `${outcome === "nobody" ? "never" : "no harm"}: ${why}.`;
  return notifications.map(describeNotification).join("; ") + (why ? `. No page: ${why}.` : "");
}

export function describeTraffic({ perSecond, isIdle, consumers, capacityPerSecond, isCapacityMeasured }: Traffic): string {
  const capacity = capacityPerSecond === null ? "" : ` that can do ${rate(capacityPerSecond)}${isCapacityMeasured ? "" : " (estimated)"}`;
  return `${isIdle ? "idle, played at " : ""}${rate(perSecond)}, ${plural(consumers, "consumer")}${capacity}`;
}
