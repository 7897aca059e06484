/** How a rule puts a breach into words. All of it is plain text that holds names from the broker, so renderers must keep it text. */
import type { FailureShare } from "@/lib/signals/failure-share";
import type { Age } from "@/lib/signals/oldest-age";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, duration, list, percent, rate } from "@/lib/text/quantities";

/** A measured value beside what it is held against, both already worded. */
export interface Figure {
  label: string;
  value: string;
  threshold?: string;
}

/** All that people are told of an alert. */
export interface Diagnosis {
  /** A stable, kebab-case name for the likeliest cause, such as "traffic-rose". */
  cause: string;
  /** Which and what: "orders is falling behind". */
  title: string;
  /** Why, with the evidence. */
  summary: string;
  /** "Its 2 min deadline passes in about 5 min." Null where no deadline or limit is near. */
  timeLeft: string | null;
  nextStep: string;
  figures: Figure[];
}

export interface Cause {
  id: string;
  why: string;
  nextStep: string;
  /** More work done would help too, so advice on the consumers follows `nextStep`. */
  needsCapacity?: boolean;
}

/** What a queue rule says. The diagnose stage adds the queue's traffic and the time left. */
export interface QueueDescription {
  /** Follows the queue's name: "has no consumers". Without it, the queue is falling behind or catching up. */
  what?: string;
  /** Without it, the diagnose stage works out why work is waiting. */
  cause?: Cause;
  figures: Figure[];
  /** Used where no deadline or limit of the queue is near. */
  timeLeft?: string | null;
}

export function ageWords({ seconds, low, high, source }: Age): string {
  if (high === null) return `at least ${duration(Math.round(seconds))}`;
  if (high > 2 * seconds + DEPLOY_SECONDS) return `${duration(Math.round(low))} to ${duration(Math.round(high))}`;
  return `${source === "timestamp" ? "" : "about "}${duration(Math.round(seconds))}`;
}

export function shareFigure(label: string, { share, perSecond, threshold }: FailureShare): Figure {
  return { label, value: `${percent(share)} (${rate(perSecond)})`, threshold: percent(threshold) };
}

export const usualShare = ({ baseline }: FailureShare): string => (baseline < 0.001 ? "normally none" : `normally ${percent(baseline)}`);

/** A baseline fades but never reaches nothing. */
export const usualRate = (perSecond: number): string => (perSecond === 0 ? "none" : perSecond < 0.01 ? "next to none" : rate(perSecond));

/** "Its consumer is", "Both consumers are", "All 5 consumers are" */
export function everyConsumer(consumers: number, one: string, many: string): string {
  if (consumers <= 1) return `Its consumer ${one}`;
  return `${consumers === 2 ? "Both" : `All ${count(consumers)}`} consumers ${many}`;
}

/** The poller's messages and the broker's reasons come with or without a full stop. */
export const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

export const serviceWords = (services: readonly string[]): string => (services.length > 0 ? list(services) : "the consuming service");
