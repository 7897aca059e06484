import { adaptive, setting } from "@/lib/config/setting";
import { CATCHING_UP, type Diagnosis } from "@/lib/engine/incidents/incident";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { SHORTEST_DRAIN_INTERVAL_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { whyBehind } from "@/lib/engine/diagnose/backlog-cause";
import { outlookOf } from "@/lib/engine/observe/queue/rates";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { FEWEST_STEPS } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG, gainBeyondChance } from "@/lib/signals/growth";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import { count, duration } from "@/lib/text/quantities";

/** Unacked also climbs when healthy consumers take on more at once, and traffic that comes in clumps rises in fits and starts. */
const DOUBTFUL_RISE_SECONDS = 60;
const FITFUL = 0.15;
const DEADLINE_NEAR_SECONDS = 60;

const gainOf = ({ activity: { rise }, sample }: QueueFacts): number => Math.max(0, depthOf(sample) - rise.fromDepth);

/** Messages gained in a drain interval, or so far if the rise is younger than one. */
const perInterval = (facts: QueueFacts): number =>
  gainOf(facts) * Math.min(1, facts.limits.drainInterval / Math.max(1, facts.activity.rise.seconds));

/** Other rules know better how long consumers may be away, or at work on one message. */
function isExcused({ activity: { presence, stall, rise }, role, limits, depthOnly }: QueueFacts): boolean {
  if (role === "stream") return false;
  // A polled queue grows only if it does so from one visit to the next.
  if (presence.absence) return role !== "polled" || presence.absence.seconds >= rise.seconds / 2;
  const waking = presence.last && presence.last.after !== "busy" && presence.last.waitedSeconds + presence.presentSeconds < limits.wait;
  if (waking && presence.last?.waitedSeconds && role !== "polled") return true;
  return !depthOnly && stall.seconds > 0 && stall.seconds >= rise.seconds - rise.unsureSeconds - STATISTICS_LAG_SECONDS * 1.5;
}

export function isGrowing(facts: QueueFacts): boolean {
  const {
    activity: { rise, habits },
    sample,
    limits,
  } = facts;
  const gain = gainOf(facts);
  const inFlight = sample.ready < gain / 2;
  if (inFlight && habits.schedules) return false;
  const doubtful = inFlight || rise.fallingSeconds > rise.seconds * FITFUL;
  const seconds = Math.max(limits.drainInterval, doubtful ? DOUBTFUL_RISE_SECONDS : 0);
  const sustained = rise.seconds - rise.unsureSeconds >= seconds - 1 && rise.steps >= FEWEST_STEPS && rise.secondsSincePeak === 0;
  return sustained && gain >= gainBeyondChance(rise.traffic) && !isExcused(facts);
}

function describe(facts: QueueFacts): Diagnosis {
  const { backlog, rise } = facts.activity;
  const account = whyBehind(facts);
  const figures = [
    {
      label: "Growing for",
      value: duration(Math.round(Math.max(rise.seconds, backlog?.risingSeconds ?? 0))),
      threshold: duration(Math.round(facts.limits.drainInterval)),
    },
    { label: "Gained a drain interval", value: count(perInterval(facts)) },
  ];
  return diagnose(facts, { ...account, what: account.cause === CATCHING_UP ? "is catching up" : "is falling behind", figures });
}

export const depthGrowth = defineQueueRule({
  id: "depth-growth",
  about: "Depth has grown for longer than the queue normally takes to work a backlog off.",
  roles: ["work", "polled", "stream"],
  settings: {
    ...holds(0, 20),
    drain_interval: adaptive(
      "duration",
      SHORTEST_DRAIN_INTERVAL_SECONDS,
      "How long a backlog normally takes to clear. If not set, 30 s, or more where longer is normal.",
    ),
    warning: setting("count", null, "Messages gained a drain interval that warn. If not set, any gain beyond chance."),
    critical: setting("count", null, "Messages gained a drain interval that are critical."),
  },
  judge(facts, { warning, critical }, firing) {
    const {
      activity: { backlog },
      sample,
      situation,
    } = facts;
    if (!facts.flow) return unknown("too few samples");
    // Once anything has alerted, the queue is not well again until the backlog is gone too.
    const joins =
      situation.trouble === "fault" && warning === null && depthOf(sample) - (backlog?.fromDepth ?? Infinity) >= SMALLEST_BACKLOG;
    const lingers = firing ? backlog !== null && backlog.trouble !== "none" : joins;
    if (!(isGrowing(facts) && perInterval(facts) >= (warning ?? 0)) && !lingers) return clear();
    const deadlineNear = (outlookOf(facts)?.secondsToDeadline ?? Infinity) <= DEADLINE_NEAR_SECONDS;
    return breach(deadlineNear || perInterval(facts) >= (critical ?? Infinity) ? "critical" : "warning", () => describe(facts));
  },
  gauge: (facts, { warning, critical }) => ({
    unit: "count",
    value: facts.flow && perInterval(facts),
    warning:
      warning ??
      gainBeyondChance(facts.flow ? ((facts.flow.arrived + facts.flow.departed) / facts.flow.seconds) * facts.limits.drainInterval : 0),
    critical,
    note: facts.flow ? null : "too few samples",
  }),
});
