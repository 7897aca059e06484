import {
  type CounterRatio,
  type Reading,
  type Anomaly,
  trackRatio,
  hasBecomeNormal,
  learnFrom,
  startAfresh,
  SETTLING_SECONDS,
  usualOf,
} from "@/lib/signals/counter-ratio";
import { POLL_JITTER_SECONDS, SLOWEST_STATISTICS_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { LONGEST_EXCUSE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { within } from "@/lib/engine/observe/cluster/nodes";
import { type LostBinding, type Routes, lostBefore, unsubscribedPerSecond } from "@/lib/engine/observe/cluster/routes";

/** An anomaly of unroutable publishes, and what shows that it is more than events which nobody subscribes to. */
export type Loss = { proof: "binding"; bindings: LostBinding[] } | { proof: "displaced" | "none" };

/** How long it takes for the bindings to be read again, and for a change to show in both a rate and its counterpart. */
const CONFIRMING_SECONDS = 2 * STATISTICS_LAG_SECONDS - POLL_JITTER_SECONDS;

const usuallyRouted = ({ usualPart, usualWhole }: CounterRatio): boolean => usualOf(usualPart) <= usualOf(usualWhole) / 1000;

const hasDisplaced = ({ displacedSeconds, activeSeconds }: Anomaly): boolean =>
  displacedSeconds >= Math.max(CONFIRMING_SECONDS, activeSeconds / 2);

/** Whether a lost binding is, or has just been, behind it: the counters run on for a while after one is restored. */
export const isBlamed = ({ blamedAt }: Anomaly, now: number): boolean => within(SLOWEST_STATISTICS_SECONDS, blamedAt, now);

/** What a person expected, and has outlasted any job, is the usual level from now on. */
export const isHereToStay = ({ expected, since }: Anomaly, now: number): boolean =>
  Boolean(expected) && !within(LONGEST_EXCUSE_SECONDS, since, now);

/** For one channel's publishes, or with a null vhost the whole cluster's. */
export function lossIn(ratio: CounterRatio, routes: Routes, vhost: string | null): Loss | null {
  const { anomaly } = ratio;
  if (!anomaly) return null;
  const bindings = lostBefore(routes, anomaly.since, vhost);
  const beyondDoubt = usuallyRouted(ratio) ? anomaly.part > 1 : anomaly.activeSeconds >= SETTLING_SECONDS;
  // Until the bindings have been read again, the one that went last may not be known yet.
  const informed = (routes.readAt ?? 0) >= anomaly.since || !within(CONFIRMING_SECONDS, anomaly.since, ratio.at);
  if (bindings.length > 0 && beyondDoubt && informed) return { proof: "binding", bindings };
  if (isBlamed(anomaly, ratio.at)) return null;
  if (hasDisplaced(anomaly)) return { proof: "displaced" };
  return anomaly.large ? { proof: "none" } : null;
}

/** Moves unroutable publishes on by one reading, and learns from all that is no loss. Gives a harmless anomaly that has just ended. */
export function followRouting(ratio: CounterRatio, reading: Reading, routes: Routes, vhost: string | null): Anomaly | null {
  const { anomaly } = ratio;
  if (anomaly && isHereToStay(anomaly, reading.at)) startAfresh(ratio);
  if (!anomaly || !ratio.anomaly) return trackRatio(ratio, reading);

  const bindings = lostBefore(routes, anomaly.since, vhost);
  // With a binding gone, even a slow publisher's next message carries the anomaly on.
  const slow = bindings.length > 0 && usuallyRouted(ratio);
  const ended = trackRatio(ratio, slow ? { ...reading, pauseSeconds: WINDOW_SECONDS } : reading);
  for (const binding of bindings) binding.blamedAt = anomaly.blamedAt = reading.at;
  if (isBlamed(anomaly, reading.at)) return null;
  if (ended) {
    learnFrom(ratio, ended);
    return hasDisplaced(ended) ? null : ended;
  }
  const excess = (ratio.perSecond?.part ?? 0) - anomaly.expectedPerSecond;
  const unsubscribed = unsubscribedPerSecond(routes, anomaly.since);
  const subscriberLeft = unsubscribed > 0 && unsubscribed * 3 >= excess;
  if (subscriberLeft || (hasBecomeNormal(anomaly, reading.at) && !hasDisplaced(anomaly))) startAfresh(ratio);
  return null;
}
