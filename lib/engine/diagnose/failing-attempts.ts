/** Causes that lie behind whatever else a queue shows: work that is done again and again. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { RAISED_RETRIES, retriesOf } from "@/lib/engine/baselines/queue/retries";
import type { Cause } from "@/lib/engine/rules/description";
import { cutOffCause, unresolvedCutOff } from "@/lib/engine/rules/queue/job-cut-off";
import { DO_NOT_SCALE, retryCause } from "@/lib/engine/rules/queue/retry-rate";

/** What a job that is cut off passes for, by turns. */
const OF_CUT_OFF = new Set(["consumers-left", "never-woke", "consumers-hung", "consumer-hung", "consumer-crashing", "poison-message"]);

function raisedRetries(facts: QueueFacts): Cause | null {
  const retries = retriesOf(facts, false);
  return retries && retries.share >= RAISED_RETRIES ? retryCause(facts, retries) : null;
}

/** The cause to give in place of a rule's own, or where it has none. */
export function repeatedWorkCause(facts: QueueFacts, own: Cause | undefined): Cause | null {
  const cutOff = unresolvedCutOff(facts);
  if (cutOff && (!own || OF_CUT_OFF.has(own.id))) return cutOffCause(cutOff, facts);
  return own || facts.activity.presence.absence ? null : raisedRetries(facts);
}

/** What to say in place of advice to scale, while attempts are failing. */
export function adviceWhileFailing(facts: QueueFacts): string | null {
  const isRaised = (["rejected", "requeued", "errored"] as const).some((way) => failuresOf(facts, way, { floor: FAILURE_FLOOR })?.raised);
  return isRaised || raisedRetries(facts) ? `Attempts are failing, so find out why first. ${DO_NOT_SCALE}` : null;
}
