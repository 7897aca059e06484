/** Severity follows harm: whichever rule fired and whatever was learned, work that keeps getting older is critical. */
import { isShrinking } from "@/lib/engine/baselines/queue/backlog";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { HARM_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { usualJobSeconds } from "@/lib/engine/baselines/queue/usual";
import type { QueueDescription } from "@/lib/engine/rules/description";
import type { ConfiguredRule, QueueConfig } from "@/lib/engine/rules/resolved-config";
import type { Breach } from "@/lib/engine/rules/verdict";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { duration } from "@/lib/text/quantities";

/** Between the visits of a job that polls, its work is meant to wait. */
const isWorkedOn = ({ role, activity }: QueueFacts): boolean =>
  role === "work" || (role === "polled" && (activity.presence.absence?.seconds ?? 0) < DEPLOY_SECONDS);

/** Unless others have waited as long, an old message may be one of the long jobs that this queue is for. */
function mayBeLongJob({ sample, activity, activeConsumers, baselines, limits }: QueueFacts): boolean {
  const hasShortJobs = usualJobSeconds(baselines) !== null && limits.job.value < HARM_SECONDS / 2;
  return activity.readySeconds < HARM_SECONDS && sample.unacked <= (activeConsumers ?? 0) && !hasShortJobs;
}

function isHarmed(facts: QueueFacts): boolean {
  const { age } = facts;
  // Many messages that are each retried once look like one that loops.
  const seconds = age.source === "redelivery" ? age.low : age.seconds;
  return seconds >= HARM_SECONDS && isWorkedOn(facts) && !mayBeLongJob(facts) && !isShrinking(facts);
}

/** A configured deadline takes the place of this, and so does `critical: off`. */
export function withHarm(
  breach: Breach<QueueDescription>,
  facts: QueueFacts,
  { override }: ConfiguredRule,
  { deadlineSeconds, rules }: QueueConfig,
): Breach<QueueDescription> {
  if (breach.severity === "critical" || deadlineSeconds !== null || !isHarmed(facts)) return breach;
  if ([override, rules["oldest-age"]].some((rule) => rule?.settings.critical?.value === null)) return breach;
  const figure = { label: "Waiting and not shrinking", value: duration(Math.round(facts.age.seconds)), threshold: duration(HARM_SECONDS) };
  function describe(): QueueDescription {
    const description = breach.describe();
    return { ...description, figures: [...description.figures, figure] };
  }
  return { ...breach, severity: "critical", describe };
}
