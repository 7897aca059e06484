import {
  type Portion,
  type Reading,
  type Surge,
  followPortion,
  hasBecomeNormal,
  learnFrom,
  startAfresh,
} from "@/lib/signals/ratio-baseline";
import { within } from "@/lib/engine/observe/cluster/nodes";
import { type LostBinding, type Routes, lostBefore, unsubscribedPerSecond } from "@/lib/engine/observe/cluster/routes";

/** A surge of unroutable publishes, and what shows that it is more than events which nobody subscribes to. */
export type Loss = { proof: "binding"; bindings: LostBinding[] } | { proof: "displaced" | "none" };

/** With a binding gone, even a slow publisher's next message carries the surge on. */
const SLOW_PUBLISHER_SECONDS = 300;
const TAIL_SECONDS = 60;
const REREAD_SECONDS = 20;
const SUSTAINED_SECONDS = 14;
const DISPLACED_SECONDS = 19;

const usuallyRouted = ({ usualPart, usualWhole }: Portion): boolean => usualPart.mean <= usualWhole.mean / 1000;

const hasDisplaced = ({ displacedSeconds, activeSeconds }: Surge): boolean =>
  displacedSeconds >= Math.max(DISPLACED_SECONDS, activeSeconds / 2);

/** Whether a lost binding is, or has just been, behind it: the counters run on for a while after one is restored. */
export const isBlamed = ({ blamedAt }: Surge, now: number): boolean => within(TAIL_SECONDS, blamedAt, now);

/** For one channel's publishes, or with a null vhost the whole cluster's. */
export function lossIn(portion: Portion, routes: Routes, vhost: string | null): Loss | null {
  const { surge } = portion;
  if (!surge) return null;
  const bindings = lostBefore(routes, surge.since, vhost);
  const beyondDoubt = usuallyRouted(portion) ? surge.part > 1 : surge.activeSeconds >= SUSTAINED_SECONDS;
  // Until the bindings have been read again, the one that went last may not be known yet.
  const informed = (routes.readAt ?? 0) >= surge.since || !within(REREAD_SECONDS, surge.since, portion.at);
  if (bindings.length > 0 && beyondDoubt && informed) return { proof: "binding", bindings };
  if (isBlamed(surge, portion.at)) return null;
  if (hasDisplaced(surge)) return { proof: "displaced" };
  return surge.large ? { proof: "none" } : null;
}

/** Moves unroutable publishes on by one reading, and learns from all that is no loss. Gives a harmless surge that has just ended. */
export function followRouting(portion: Portion, reading: Reading, routes: Routes, vhost: string | null): Surge | null {
  const { surge } = portion;
  if (!surge) return followPortion(portion, reading);

  const bindings = lostBefore(routes, surge.since, vhost);
  const slow = bindings.length > 0 && usuallyRouted(portion);
  const ended = followPortion(portion, slow ? { ...reading, pauseSeconds: SLOW_PUBLISHER_SECONDS } : reading);
  for (const binding of bindings) binding.blamedAt = surge.blamedAt = reading.at;
  if (isBlamed(surge, reading.at)) return null;
  if (ended) {
    learnFrom(portion, ended);
    return hasDisplaced(ended) ? null : ended;
  }
  const excess = (portion.perSecond?.part ?? 0) - surge.expectedPerSecond;
  const unsubscribed = unsubscribedPerSecond(routes, surge.since);
  const subscriberLeft = unsubscribed > 0 && unsubscribed * 3 >= excess;
  if (subscriberLeft || (hasBecomeNormal(surge, reading.at) && !hasDisplaced(surge))) startAfresh(portion);
  return null;
}
