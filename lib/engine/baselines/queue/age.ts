/** A held or redelivered message counts as the oldest only where that is unusual for the queue, so the age rests on baselines. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import type { Activity } from "@/lib/engine/observe/queue/state";
import type { AckStall } from "@/lib/signals/ack-stall";
import { recentFlow } from "@/lib/signals/flow";
import { type Age, ageByTimestamp, ageOfStraggler, cappedAge } from "@/lib/signals/oldest-age";
import { LEAK_SPAN_SECONDS, longestDelaySeconds } from "@/lib/signals/overtaken";
import { SHORTEST_STALL_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type Limits } from "./limits";
import type { QueueBaselines } from "./state";

/** With departures uncounted, all that is sure is how long the waiting ones have not become fewer. */
function byDepthAlone(inOrder: Age, { standingSeconds }: Activity): Age {
  const seconds = Math.min(inOrder.seconds, standingSeconds);
  return { ...inOrder, seconds, low: 0 };
}

function stragglerAge(
  { activity, clients: { sharedChannels }, ageInOrder: inOrder }: Observation,
  { loopSeconds }: QueueBaselines,
  limits: Limits,
): Age | null {
  const { stall, channelStalls, neverAcked, window } = activity;
  let longest: AckStall = stall;
  for (const other of channelStalls) if (other.seconds > longest.seconds && !sharedChannels.has(other.channel)) longest = other;
  if (activity.holdsScheduledWork) return null;
  // A consumer that has hung makes unacked climb too, and then its own stall tells more.
  if (neverAcked && neverAcked.seconds > longest.seconds + (longest.seconds > STATISTICS_LAG_SECONDS ? LEAK_SPAN_SECONDS : 0)) {
    // Counters cannot prove that these are the same messages all along.
    return { ...ageOfStraggler(neverAcked.seconds, 0, "stuck-consumer"), low: Math.min(neverAcked.seconds, inOrder.low) };
  }
  const delayedSeconds = longestDelaySeconds(window.samples);
  if (delayedSeconds > longest.seconds) return { ...ageOfStraggler(delayedSeconds, 0, "redelivery"), high: null };
  // A message that reaches the delivery limit has left, so what goes round is not the same one.
  const loopsEnd = activity.accounts.rejectedBy === "deliveryLimit" && Boolean(recentFlow(window.samples, loopSeconds)?.rejected);
  if (delayedSeconds === 0 && !loopsEnd && loopSeconds >= SHORTEST_STALL_SECONDS && loopSeconds > longest.seconds) {
    // Many messages that are each retried once look just like one that is retried for ever.
    return { ...ageOfStraggler(loopSeconds, 0, "redelivery"), low: Math.min(loopSeconds, inOrder.low) };
  }
  // A job of the usual length keeps its place in the order, more or less.
  const overtaken = longest.seconds > Math.min(inOrder.seconds, limits.job.value);
  return overtaken ? ageOfStraggler(longest.seconds, longest.seenFromStart ? longest.waitedSeconds : null, "stuck-consumer") : null;
}

/** The age of the oldest message that is waiting or held, from the best evidence that there is. */
export function oldestAge(observation: Observation, baselines: QueueBaselines, limits: Limits): Age {
  const { queue, activity, sample, depthOnly, ageInOrder: inOrder } = observation;
  if (inOrder.source === "empty") return inOrder;
  if (depthOnly) return byDepthAlone(inOrder, activity);
  const { ttlSeconds, maxPriority } = queue.settings;
  let age = inOrder;
  // Messages that are held until they are due are not late.
  if (activity.holdsScheduledWork) age = cappedAge(age, activity.readySeconds + STATISTICS_LAG_SECONDS);
  // A low priority can have been passed over for as long as anything has waited.
  if (maxPriority && age.high !== null) age = { ...age, high: Math.max(age.high, activity.readySeconds + STATISTICS_LAG_SECONDS) };
  const passedOverSeconds = activity.passedOver ? Math.max(...Object.values(activity.passedOver).map(({ seconds }) => seconds)) : 0;
  if (passedOverSeconds > age.seconds) age = ageOfStraggler(passedOverSeconds, 0, "priority");
  if (ttlSeconds !== null && sample.unacked === 0) age = cappedAge(age, ttlSeconds);

  const straggler = stragglerAge(observation, baselines, limits);
  if (straggler && straggler.seconds > (age.high ?? age.seconds + STATISTICS_LAG_SECONDS)) return straggler;
  return (queue.headTimestampSeconds !== null && ageByTimestamp(queue.headTimestampSeconds, age, sample.at)) || age;
}
