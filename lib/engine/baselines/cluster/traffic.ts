import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Baseline, addOutlier, addValue, limitOf, newBaseline } from "@/lib/signals/baseline";
import { DEPLOY_SECONDS, HOUR_SECONDS, WEEK_SECONDS } from "@/lib/signals/timing";
import { HARM_SECONDS, LONGEST_EXCUSE_SECONDS, timed } from "@/lib/engine/baselines/queue/limits";
import type { Anomaly, CounterRatio, Reading } from "@/lib/signals/counter-ratio";
import {
  trackRatio,
  hasBecomeNormal,
  learnFrom,
  newCounterRatio,
  rebase,
  startAfresh,
  anomalySeconds,
  SETTLING_SECONDS,
} from "@/lib/signals/counter-ratio";
import type { Publisher } from "@/lib/engine/observe/cluster/publishers";
import type { Routes } from "@/lib/engine/observe/cluster/routes";
import { followRouting, isHereToStay } from "./routing-loss";

/** The whole cluster's counters, each against its publishes. They include channels too short-lived for any poll to see. */
export interface Traffic {
  unroutable: Counted;
  connections: Counted;
  channels: Counted;
}

export interface Counted {
  /** Null while the broker gives no such counter. */
  ratio: CounterRatio | null;
  /** How long its large anomalies last. */
  durations: Baseline;
}

const newCounted = (): Counted => ({ ratio: null, durations: newBaseline() });

export const newTraffic = (): Traffic => ({ unroutable: newCounted(), connections: newCounted(), channels: newCounted() });

/** The floor outlasts the rush of clients that reconnect after a deploy. */
export const ANOMALY = timed(2 * DEPLOY_SECONDS, HARM_SECONDS, LONGEST_EXCUSE_SECONDS);

/** How long the present anomaly may last. */
export const allowedSeconds = ({ ratio, durations }: Counted, now: number): number =>
  limitOf(durations, ANOMALY, ratio?.anomaly?.since ?? now).value;

function learnDuration({ durations }: Counted, anomaly: Anomaly): void {
  const { since: at, expected } = anomaly;
  const value = anomalySeconds(anomaly);
  if (expected) addOutlier(durations, { at, value, expected, fault: true });
  else if (value >= limitOf(durations, ANOMALY, at).ordinary) addOutlier(durations, { at, value, fault: true });
  else addValue(durations, value, 1, at, WEEK_SECONDS);
}

/** An hour with no anomaly is a value too, so that rare ones never outnumber the ordinary ones. */
function learnHour({ ratio, durations }: Counted, now: number): void {
  const hourOf = (at: number): number => Math.floor(at / 1000 / HOUR_SECONDS);
  if (ratio && !ratio.anomaly && hourOf(now) !== hourOf(ratio.at)) addValue(durations, 0, 1, now, WEEK_SECONDS);
}

/** A person has said that an alert of this rule was expected. */
export function expectTraffic(traffic: Traffic, publishers: Publisher[], rule: string): void {
  const routing = [traffic.unroutable.ratio, ...publishers.map(({ unroutable }) => unroutable)];
  const ratios = rule === "unroutable" ? routing : rule === "connection-churn" ? [traffic.connections.ratio, traffic.channels.ratio] : [];
  for (const ratio of ratios) if (ratio?.anomaly) ratio.anomaly.expected = true;
}

interface TrafficContext {
  publishers: Publisher[];
  routes: Routes;
  unsettled: boolean;
}

export function learnTraffic(traffic: Traffic, overview: Snapshot["overview"], { publishers, routes, unsettled }: TrafficContext): void {
  if (overview.status !== "seen") return;
  const { at, value } = overview;
  const whole = value.published ?? 0;
  for (const counted of [traffic.unroutable, traffic.connections, traffic.channels]) learnHour(counted, at);
  if (value.connectionsOpened !== null) followChurn(traffic.connections, { at, part: value.connectionsOpened, whole }, unsettled);
  if (value.channelsOpened !== null) followChurn(traffic.channels, { at, part: value.channelsOpened, whole }, unsettled);
  if (value.published === null) return;

  const reading = { at, part: value.unroutable ?? 0, whole, explainedPerSecond: 0 };
  const ratio = (traffic.unroutable.ratio ??= newCounterRatio(reading));
  if (unsettled) return rebase(ratio, reading);
  reading.explainedPerSecond = usuallyUnroutedPerSecond(publishers, ratio.anomaly?.since ?? at);
  const ended = followRouting(ratio, reading, routes, null);
  if (ended?.large) learnDuration(traffic.unroutable, ended);
}

/** It came too shortly before `since` for its usual share to be known. */
export const isNewPublisher = (firstSeenAt: number, since: number): boolean => (since - firstSeenAt) / 1000 < 2 * SETTLING_SECONDS;

/** What goes unrouted, at their usual share, from channels that were there well before `since`. */
function usuallyUnroutedPerSecond(publishers: Publisher[], since: number): number {
  let perSecond = 0;
  for (const { firstSeenAt, unroutable } of publishers) {
    if (!unroutable.anomaly && !isNewPublisher(firstSeenAt, since)) perSecond += unroutable.perSecond?.part ?? 0;
  }
  return perSecond;
}

function followChurn(counted: Counted, reading: Reading, unsettled: boolean): void {
  const ratio = (counted.ratio ??= newCounterRatio(reading));
  if (unsettled) return rebase(ratio, reading);
  const ended = trackRatio(ratio, reading);
  if (ended?.large) learnDuration(counted, ended);
  else if (ended) learnFrom(ratio, ended);
  else if (ratio.anomaly && (hasBecomeNormal(ratio.anomaly, reading.at) || isHereToStay(ratio.anomaly, reading.at))) startAfresh(ratio);
}
