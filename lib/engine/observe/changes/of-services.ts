/** Changes to a service's consumers and publishers. */
import { isDeepStrictEqual } from "node:util";
import type { ConsumerSet, Departure, Instance, Rollout, Service } from "@/lib/engine/observe/services/state";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { count, plural, rate } from "@/lib/text/quantities";
import { type Change, changeId } from "./change";

const total = (counts: number[]): number => counts.reduce((sum, one) => sum + one, 0);
const sizeOf = ({ counts }: ConsumerSet): number => total(Object.values(counts));
const onlyIn = (one: ConsumerSet, other: ConsumerSet): number =>
  total(Object.entries(one.counts).map(([key, n]) => (key in other.counts ? 0 : n)));

function describe(name: string, before: ConsumerSet, now: ConsumerSet): Pick<Change, "kind" | "text"> {
  const [had, has] = [sizeOf(before), sizeOf(now)];
  const its = (consumers: number): string => (consumers === 1 ? `${name}'s consumer` : `${name}'s ${count(consumers)} consumers`);
  if (had === 0 && has === 0) return { kind: "consumers-gone", text: `${name} consumed for a moment, and left` };
  if (had === 0) return { kind: "consumers-started", text: `${name} started ${plural(has, "consumer")}` };
  if (has === 0) return { kind: "consumers-gone", text: `${its(had)} left` };
  const replaced = Math.min(onlyIn(before, now), onlyIn(now, before));
  if (replaced > 0) {
    const which = replaced === had ? its(had) : `${count(replaced)} of ${its(had)}`;
    const text = `${which} ${replaced === 1 ? "was" : "were"} replaced${has === had ? "" : `, leaving ${count(has)}`}`;
    return { kind: "consumers-replaced", text };
  }
  if (has === had) return { kind: "consumers-replaced", text: `${its(had)} resubscribed` };
  return {
    kind: has > had ? "consumers-added" : "consumers-removed",
    text: `${name} went from ${count(had)} to ${plural(has, "consumer")}`,
  };
}

function details(before: ConsumerSet, now: ConsumerSet): string {
  const words = (["library", "prefetch"] as const).flatMap((key) =>
    before[key] && now[key] && before[key] !== now[key] ? [`${key === "prefetch" ? "prefetch " : ""}${before[key]} to ${now[key]}`] : [],
  );
  return words.length > 0 ? ` (from ${words.join("; from ")})` : "";
}

/** A deploy replaces connections one by one, or after a gap, and all of that is one change. */
function rolloutOf(service: Service, now: number): Rollout {
  const { rollout, consumers, name } = service;
  const withinSeconds = sizeOf(consumers) === 0 ? WINDOW_SECONDS : DEPLOY_SECONDS;
  if (rollout && now - rollout.changedAt <= withinSeconds * 1000 && sizeOf(rollout.before) > 0) return rollout;
  return (service.rollout = { id: changeId("consumers", name, now), before: consumers, startedAt: now, arrivedAt: null, changedAt: now });
}

/** Call it before `service.consumers` is set to `consumers`. Null if they are the same. */
export function consumerChange(service: Service, consumers: ConsumerSet, now: number): Change | null {
  const { counts, prefetch } = service.consumers;
  if (prefetch === consumers.prefetch && isDeepStrictEqual(counts, consumers.counts)) return null;
  const rollout = rolloutOf(service, now);
  rollout.changedAt = now;
  if (onlyIn(consumers, rollout.before) > 0) rollout.arrivedAt ??= now;
  const { kind, text } = describe(service.name, rollout.before, consumers);
  const at = kind === "consumers-gone" ? now : (rollout.arrivedAt ?? rollout.startedAt);
  return { id: rollout.id, at, kind, text: text + details(rollout.before, consumers), service: service.name };
}

export function publisherChange({ service, publishing, seenAt }: Instance): Change {
  const at = publishing?.since ?? seenAt;
  return { id: changeId("publisher", service, at), at, kind: "publisher-came", text: `${service} began to publish`, service };
}

export const departureChange = ({ service, at, perSecond, starved }: Departure): Change => ({
  id: changeId("publisher", service, at),
  at,
  kind: "publisher-gone",
  text: `${service}, which published ${rate(perSecond)}, left`,
  service,
  queues: (starved ?? []).map(({ vhost, name }) => ({ vhost, name })),
});
