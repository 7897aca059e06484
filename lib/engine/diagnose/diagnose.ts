import type { Diagnosis, Figure } from "@/lib/engine/incidents/incident";
import type { FailureShare } from "@/lib/signals/failure-share";
import type { Age } from "@/lib/signals/oldest-age";
import { count, duration, percent, plural, rate } from "@/lib/text/quantities";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { type Outlook, outlookOf } from "@/lib/engine/observe/queue/rates";

export function ageWords({ seconds, high, source }: Age): string {
  if (high === null) return `at least ${duration(Math.round(seconds))}`;
  return `${source === "timestamp" ? "" : "about "}${duration(Math.round(seconds))}`;
}

/** "120/s in, 80/s out, 2,400 waiting, oldest about 20 s." */
function traffic({ sample, age, depthOnly }: QueueFacts, outlook: Outlook | null): string {
  const flow = outlook && !depthOnly ? [`${rate(outlook.inPerSecond)} in`, `${rate(outlook.outPerSecond)} out`] : [];
  const net = outlook && depthOnly ? [`${outlook.netPerSecond < 0 ? "losing" : "gaining"} ${rate(Math.abs(outlook.netPerSecond))}`] : [];
  const held = sample.unacked > sample.ready ? [`${count(sample.unacked)} unacked`] : [];
  const oldest = age.seconds >= 1 ? [`oldest ${ageWords(age)}`] : [];
  const caveat = depthOnly ? " The broker does not count what these consumers take, so this rests on depth alone." : "";
  return `${[...flow, ...net, `${count(sample.ready)} waiting`, ...held, ...oldest].join(", ")}.${caveat}`;
}

const WORTH_FORECASTING_SECONDS = 7 * 86_400;

/** Whichever comes first of its deadline, its TTL and its length limit. */
function timeLeft({ limits: { deadline }, queue: { settings }, age, sample }: QueueFacts, outlook: Outlook | null): string | null {
  if (!outlook) return null;
  const { secondsToDeadline, secondsToLimit, inPerSecond, outPerSecond, secondsToDrain } = outlook;
  const ends: [seconds: number, words: string][] = [];
  const inAbout = (seconds: number): string => `in about ${duration(Math.max(1, Math.round(seconds)))}`;
  if (deadline !== null && secondsToDeadline !== null) {
    ends.push([
      secondsToDeadline,
      `Its ${duration(deadline)} deadline ${secondsToDeadline > 0 ? `passes ${inAbout(secondsToDeadline)}` : "has passed"}.`,
    ]);
  }
  if (secondsToLimit) ends.push([secondsToLimit, `It reaches its length limit ${inAbout(secondsToLimit)}.`]);
  if (settings.ttlSeconds !== null && settings.ttlSeconds > age.seconds && sample.ready > 0 && inPerSecond > outPerSecond) {
    const seconds = (settings.ttlSeconds - age.seconds) / (1 - outPerSecond / inPerSecond);
    ends.push([seconds, `Messages start to expire ${inAbout(seconds)}.`]);
  }
  const [first] = ends.sort(([a], [b]) => a - b);
  if (first && first[0] < WORTH_FORECASTING_SECONDS) return first[1];
  return secondsToDrain ? `At this rate it clears ${inAbout(secondsToDrain)}.` : null;
}

export interface Account {
  cause: string;
  /** Follows the queue's name: "is falling behind". */
  what: string;
  why: string;
  nextStep: string;
  figures: Figure[];
  /** The rates in and out are the point, so they come before the reason. */
  flowFirst?: true;
}

/** A rule's own account, with the queue's traffic and time left around it. */
export function diagnose(facts: QueueFacts, { cause, what, why, nextStep, figures, flowFirst }: Account): Diagnosis {
  const outlook = outlookOf(facts);
  return {
    cause,
    title: `${facts.queue.name} ${what}`,
    summary: (flowFirst ? `${traffic(facts, outlook)} ${why}` : `${why} ${traffic(facts, outlook)}`).trim(),
    timeLeft: timeLeft(facts, outlook),
    nextStep,
    figures,
  };
}

export function shareFigure(label: string, { share, perSecond, threshold }: FailureShare): Figure {
  return { label, value: `${percent(share)} (${rate(perSecond)})`, threshold: percent(threshold) };
}

export const usualShare = ({ baseline }: FailureShare): string => (baseline < 0.001 ? "normally none" : `normally ${percent(baseline)}`);

/** "Its consumer is", "Both consumers are", "All 5 consumers are" */
export function everyConsumer(consumers: number, one: string, many: string): string {
  if (consumers <= 1) return `Its consumer ${one}`;
  return `${consumers === 2 ? "Both" : `All ${count(consumers)}`} consumers ${many}`;
}

/** What to do about consumers that cannot keep up. */
export function scalingAdvice(facts: QueueFacts): string {
  const { activeConsumers, ceiling, sample, queue } = facts;
  const remedy = outlookOf(facts)?.remedy;
  if (queue.settings.singleActiveConsumer)
    return "Only one consumer is active at a time, so more will not help: speed it up, or split the queue.";
  const atLimit = activeConsumers && ceiling && sample.unacked >= ceiling * 0.9;
  const state = atLimit
    ? `${everyConsumer(activeConsumers, "is at its", "are at their")} prefetch limit`
    : `It has ${plural(activeConsumers ?? 0, "consumer")}`;
  if (!remedy || remedy.consumers <= (activeConsumers ?? 0)) return `${state}; add consumers, or slow the publishers.`;
  return `${state}; ${count(remedy.consumers)} would clear it in ${duration(Math.max(1, Math.round(remedy.seconds)))}.`;
}
