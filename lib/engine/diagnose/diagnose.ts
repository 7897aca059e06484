/** Turns what a queue rule says into all that people are told: why, how long is left and what to do. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import { type Rates, ratesOf } from "@/lib/engine/observe/queue/rates";
import { type Diagnosis, type QueueDescription, ageWords } from "@/lib/engine/rules/description";
import { count, rate } from "@/lib/text/quantities";
import { scalingAdvice } from "./advice";
import { backlogCause, stoppageCause } from "./backlog-cause";
import { timeLeft } from "./time-left";

/** "120/s in, 80/s out, 2,400 waiting, oldest about 20 s." */
function trafficWords({ sample, age, depthOnly }: QueueFacts, rates: Rates | null): string {
  const flow = rates && !depthOnly ? [`${rate(rates.inPerSecond)} in`, `${rate(rates.outPerSecond)} out`] : [];
  const net = rates && depthOnly ? [`${rates.netPerSecond < 0 ? "losing" : "gaining"} ${rate(Math.abs(rates.netPerSecond))}`] : [];
  const held = sample.unacked > sample.ready ? [`${count(sample.unacked)} unacked`] : [];
  const oldest = age.seconds >= 1 ? [`oldest ${ageWords(age)}`] : [];
  const caveat = depthOnly ? " The broker does not count what these consumers take, so this rests on depth alone." : "";
  return `${[...flow, ...net, `${count(sample.ready)} waiting`, ...held, ...oldest].join(", ")}.${caveat}`;
}

export function diagnose(facts: QueueFacts, description: QueueDescription, deadlineSeconds: number | null): Diagnosis {
  const rates = ratesOf(facts);
  const { id, why, nextStep, needsCapacity } = description.cause ?? backlogCause(facts, rates);
  const traffic = trafficWords(facts, rates);
  return {
    cause: id,
    title: `${facts.queue.name} ${description.what ?? (id === CATCHING_UP ? "is catching up" : "is falling behind")}`,
    // A backlog's cause is read from the rates, so there they come first.
    summary: (description.cause ? `${why} ${traffic}` : `${traffic} ${why}`).trim(),
    timeLeft: timeLeft(facts, rates, deadlineSeconds) ?? description.timeLeft ?? null,
    nextStep: needsCapacity ? `${nextStep} ${stoppageCause(facts)?.nextStep ?? scalingAdvice(facts, rates)}` : nextStep,
    figures: description.figures,
  };
}
