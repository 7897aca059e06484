import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Episodes, addEpisode, newEpisodes, normalSeconds } from "@/lib/signals/episodes";
import type { RatioBaseline, Reading } from "@/lib/signals/ratio-baseline";
import {
  trackRatio,
  hasBecomeNormal,
  learnFrom,
  newRatioBaseline,
  rebase,
  startAfresh,
  anomalySeconds,
} from "@/lib/signals/ratio-baseline";
import type { Publisher } from "@/lib/engine/observe/cluster/publishers";
import type { Routes } from "@/lib/engine/observe/cluster/routes";
import { followRouting } from "./routing-loss";

/** The whole cluster's counters, each against its publishes. They include channels too short-lived for any poll to see. */
export interface Traffic {
  unroutable: Counted;
  connections: Counted;
  channels: Counted;
}

export interface Counted {
  /** Null while the broker gives no such counter. */
  ratio: RatioBaseline | null;
  /** The large anomalies that ended by themselves. */
  episodes: Episodes;
}

const newCounted = (): Counted => ({ ratio: null, episodes: newEpisodes() });

export const newTraffic = (): Traffic => ({ unroutable: newCounted(), connections: newCounted(), channels: newCounted() });

const LONGER_THAN_BEFORE = 1.5;

/** How long the present anomaly may last, going by those that ended by themselves at this time of day. */
export function excusedSeconds({ ratio, episodes }: Counted, now: number): number {
  return ratio?.anomaly ? LONGER_THAN_BEFORE * normalSeconds(episodes, now, (now - ratio.anomaly.since) / 1000) : 0;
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
  if (value.connectionsOpened !== null) followChurn(traffic.connections, { at, part: value.connectionsOpened, whole }, unsettled);
  if (value.channelsOpened !== null) followChurn(traffic.channels, { at, part: value.channelsOpened, whole }, unsettled);
  if (value.published === null) return;

  const reading = { at, part: value.unroutable ?? 0, whole, explainedPerSecond: 0 };
  const ratio = (traffic.unroutable.ratio ??= newRatioBaseline(reading));
  if (unsettled) return rebase(ratio, reading);
  reading.explainedPerSecond = habitualPerSecond(publishers, ratio.anomaly?.since ?? at);
  const ended = followRouting(ratio, reading, routes, null);
  if (ended?.large) addEpisode(traffic.unroutable.episodes, ended.since, anomalySeconds(ended), "timed");
}

const ESTABLISHED_MS = 30_000;

/** What goes unrouted, at their usual share, from channels that were there well before `since`. */
function habitualPerSecond(publishers: Publisher[], since: number): number {
  let perSecond = 0;
  for (const { firstSeenAt, unroutable } of publishers) {
    if (!unroutable.anomaly && since - firstSeenAt >= ESTABLISHED_MS) perSecond += unroutable.perSecond?.part ?? 0;
  }
  return perSecond;
}

function followChurn(counted: Counted, reading: Reading, unsettled: boolean): void {
  const ratio = (counted.ratio ??= newRatioBaseline(reading));
  if (unsettled) return rebase(ratio, reading);
  const ended = trackRatio(ratio, reading);
  if (ended?.large) addEpisode(counted.episodes, ended.since, anomalySeconds(ended), "suspect");
  else if (ended) learnFrom(ratio, ended);
  else if (ratio.anomaly && hasBecomeNormal(ratio.anomaly, reading.at)) startAfresh(ratio);
}
