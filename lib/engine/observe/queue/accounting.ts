/** Keeps one queue's accounts: tells them what is known of the queue, and books what they find. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { type Circumstances, keepAccounts } from "@/lib/signals/accounts";
import { ageByFlow, logArrivals } from "@/lib/signals/oldest-age";
import { trackNeverAcked, trackPassedOver } from "@/lib/signals/overtaken";
import { reportedDepth } from "@/lib/signals/readings";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type Sample, bookedBy, indexBefore } from "@/lib/signals/window";
import { sendDeadLetters } from "./dead-letters";
import { lengthLimitOf, limitReached } from "./limits";
import { type Lookups, routesOf } from "./lookups";
import { isDepthOnly, isMqttSession } from "./role";
import type { Routes } from "./routes";
import type { Activity, QueueState } from "./state";

function consumersOf(state: QueueState, { hadConsumers, hasUncountedConsumer }: Activity): Circumstances["consumers"] {
  if (isDepthOnly(state)) return "uncounted";
  const { deliver, deliverNoAck, get, getNoAck } = state.queue.counters;
  const wasEverCounted = Boolean(deliver || deliverNoAck || get || getNoAck);
  return hasUncountedConsumer || (!wasEverCounted && (hadConsumers || isMqttSession(state.queue))) ? "maybe-uncounted" : "counted";
}

/** A quorum queue with no delivery limit puts a returned message at the back. */
const returnsGoFirst = ({ type, settings }: Queue): boolean => type !== "quorum" || settings.deliveryLimit !== null;

/** A quorum queue counts the first delivery of a dead letter from another as a redelivery. */
const miscountsRedeliveries = ({ type }: Queue, { deadLettersFrom }: Routes): boolean => type === "quorum" && deadLettersFrom.length > 0;

/** The most that can have come back in `seconds` from the delay queues to which a queue sends its own rejects. */
function mostReturned({ deadLettersTo, deadLettersFrom }: Routes, seconds: number): number {
  let most = 0;
  for (const { queue, activity } of deadLettersFrom.filter((source) => deadLettersTo.includes(source))) {
    const samples = activity?.window.samples ?? [];
    const held = Math.max(queue.ready ?? 0, ...samples.slice(indexBefore(samples, STATISTICS_LAG_SECONDS)).map(reportedDepth));
    most += 2 * held * Math.max(1, seconds / Math.max(1, queue.settings.ttlSeconds ?? seconds));
  }
  return Math.ceil(most);
}

const unclaimedIn = (targets: QueueState[]): number => Math.max(0, ...targets.map(({ activity }) => activity?.deadLetters.unclaimed ?? 0));

export interface AccountingOptions {
  staleSeconds: number;
  /** It has been empty and unchanged for longer than the statistics trail. */
  isAtRest: boolean;
}

/** Takes in the newest sample of the queue's window. */
export function account(state: QueueState, activity: Activity, lookups: Lookups, { staleSeconds, isAtRest }: AccountingOptions): void {
  const { queue } = state;
  const routes = routesOf(lookups, state);
  const { accounts, arrivals, deadLetters } = activity;
  const { samples } = activity.window;
  const sample = samples[samples.length - 1] as Sample;
  const previous = samples[samples.length - 2];
  const seconds = previous ? (sample.at - previous.at) / 1000 : 0;
  if (queue.type === "stream") return logArrivals(arrivals, samples, 0, 0);

  const miscounts = miscountsRedeliveries(queue, routes);
  if (miscounts && previous) sample.redelivered -= Math.min(sample.redelivered - previous.redelivered, mostReturned(routes, seconds));
  const wasOldSeconds = queue.settings.ttlSeconds !== null && previous ? ageByFlow(arrivals, samples.slice(0, -1)).seconds + seconds : 0;
  const ownTargets = routes.deadLettersTo.filter((target) => routesOf(lookups, target).deadLettersFrom.length === 1);
  const arrivedBefore = bookedBy(sample).arrived;
  const departures = keepAccounts(accounts, samples, {
    staleSeconds,
    isAtRest,
    consumers: consumersOf(state, activity),
    limit: limitReached(queue, wasOldSeconds),
    overflow: lengthLimitOf(queue),
    deliveryLimit: queue.settings.deliveryLimit,
    returnsGoFirst: returnsGoFirst(queue),
    takesDeadLetters: routes.deadLettersFrom.length > 0,
    unclaimedDeadLetters: unclaimedIn(routes.deadLettersTo),
    unaccountedDeadLetters: unclaimedIn(ownTargets) - deadLetters.inTransit,
  });
  if (routes.deadLettersFrom.length > 0) deadLetters.unclaimed += bookedBy(sample).arrived - arrivedBefore;
  for (const departure of departures) sendDeadLetters(activity, departure, routes);
  const mayBeFirstDeliveries = miscounts && mostReturned(routes, seconds) === 0 ? bookedBy(sample).arrived + sample.margin : 0;
  accounts.retried = Math.max(accounts.retried, sample.redelivered - mayBeFirstDeliveries);

  activity.neverAcked = trackNeverAcked(activity.neverAcked, samples);
  activity.passedOver = trackPassedOver(activity.passedOver, queue.readyByPriority, seconds);
  let overtaken = sample.delayed + (activity.neverAcked?.messages ?? 0);
  for (const priority in activity.passedOver) overtaken += activity.passedOver[priority]?.ready ?? 0;
  logArrivals(arrivals, samples, accounts.likelyArrived, overtaken);
}
