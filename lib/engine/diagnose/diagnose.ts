/** Turns what a queue rule says into all that people are told: why, how long is left and what to do. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import { type Rates, ratesOf, ratesSinceStop } from "@/lib/engine/observe/queue/rates";
import { type Diagnosis, type QueueDescription, ageWords } from "@/lib/engine/rules/description";
import { count, list, rate } from "@/lib/text/quantities";
import { scalingAdvice } from "./advice";
import { backlogCause, stoppageCause } from "./backlog-cause";
import { repeatedWorkCause } from "./failing-attempts";
import { timeLeft } from "./time-left";

/** "120/s in, 80/s out, 2,400 waiting, oldest about 20 s." */
function trafficWords({ queue, sample, age, depthOnly }: QueueFacts, rates: Rates | null): string {
  const words: string[] = [];
  const untaken = rates?.flow.dropped ? ` (${rate(rates.flow.dropped / rates.flow.seconds)} of it untaken)` : "";
  if (rates?.knowsDepartures) words.push(`${rate(rates.inPerSecond)} in`, `${rate(rates.outPerSecond)} out${untaken}`);
  else if (rates) words.push(`${rates.netPerSecond < 0 ? "Shrinking by" : "Gaining"} ${rate(Math.abs(rates.netPerSecond))}`);
  if (rates?.flow.refused) words.push(`${rate(rates.flow.refused / rates.flow.seconds)} refused`);
  words.push(`${count(sample.ready)} ${queue.type === "stream" ? "unread" : "waiting"}`);
  if (sample.unacked > sample.ready) words.push(`${count(sample.unacked)} unacked`);
  if (sample.delayed > 0) words.push(`${count(sample.delayed)} delayed`);
  if (age.seconds >= 1 && queue.type !== "stream") words.push(`oldest ${ageWords(age)}`);
  const isUncounted = depthOnly && queue.type !== "stream";
  return `${words.join(", ")}.${isUncounted ? " The broker does not count what these consumers take, so this rests on depth alone." : ""}`;
}

export function diagnose(facts: QueueFacts, description: QueueDescription, deadlineSeconds: number | null): Diagnosis {
  const hasStopped = stoppageCause(facts) !== null || description.cause?.id === "consumers-hung";
  const rates = hasStopped ? ratesSinceStop(facts) : ratesOf(facts);
  const { id, why, nextStep, needsCapacity } =
    repeatedWorkCause(facts, description.cause) ?? description.cause ?? backlogCause(facts, rates);
  const traffic = trafficWords(facts, rates);
  return {
    cause: id,
    title: `${facts.queue.name} ${description.what ?? (id === CATCHING_UP ? "is catching up" : "is falling behind")}`,
    // A backlog's cause is read from the rates, so there they come first.
    summary: (description.cause ? `${why} ${traffic}` : `${traffic} ${why}`).trim(),
    timeLeft: timeLeft(facts, rates, deadlineSeconds) ?? description.timeLeft ?? null,
    nextStep: needsCapacity ? `${nextStep} ${stoppageCause(facts)?.nextStep ?? scalingAdvice(facts, rates)}` : nextStep,
    figures: [...description.figures, ...(facts.services.length > 0 ? [{ label: "Service", value: list(facts.services) }] : [])],
  };
}
