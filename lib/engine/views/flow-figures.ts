/** A queue's rates, waiting time and totals, all from its accounts. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import { takesFailures } from "@/lib/engine/observe/queue/role";
import { ackBatch, ratePerSecond } from "@/lib/signals/rates";
import { waitingTime } from "@/lib/signals/waiting-time";
import { bookedBy } from "@/lib/signals/window";
import type { FlowFigures, MessageTotals } from "./queue-view";

const UNKNOWN: FlowFigures = {
  inPerSecond: null,
  outPerSecond: null,
  finishedPerSecond: null,
  ackPerSecond: null,
  redeliverPerSecond: null,
  getPerSecond: null,
  deadLettersPerSecond: null,
  lostPerSecond: null,
  refusedPerSecond: null,
  rateRanges: null,
  waitingTime: null,
  totals: null,
};

function totalsOf({ sample, activity: { accounts } }: QueueFacts): MessageTotals {
  const { arrived, consumed, deadLettered, refused, purged } = bookedBy(sample);
  const { published, acked, autoAcked } = sample;
  const { retried, cameInBreaks } = accounts;
  const { rejected, deliveryLimit, expired, pushedOut, unexplained } = accounts.lost;
  return {
    offered: published + arrived + cameInBreaks,
    acked: acked + autoAcked,
    retried,
    deadLettered,
    uncounted: consumed,
    refused,
    purged,
    rejected,
    deliveryLimit,
    expired,
    pushedOut,
    unexplained,
  };
}

export function flowFigures(facts: QueueFacts | null, rates: Rates | null): FlowFigures {
  if (!facts) return UNKNOWN;
  const { queue, role, routes, depthOnly, activity } = facts;
  // A stream keeps what was read, so nothing leaves it.
  const totals = queue.type === "stream" ? null : totalsOf(facts);
  if (!rates) return { ...UNKNOWN, totals };
  const { flow, knowsArrivals, knowsDepartures } = rates;
  const hasRoute = routes.deadLettersTo.length + routes.errorQueues.length > 0;
  const failed = takesFailures(role)
    ? knowsArrivals
      ? flow.arrived
      : null
    : hasRoute && knowsDepartures
      ? flow.deadLettered + flow.errored
      : null;
  const counts = {
    in: knowsArrivals ? flow.arrived : null,
    out: knowsDepartures ? flow.departed : null,
    deadLetters: failed,
    lost: knowsDepartures ? flow.lost : null,
    refused: queue.settings.overflow === "reject-publish" && !depthOnly ? flow.refused : null,
  };
  const perSecond = (messages: number | null): number | null => (messages === null ? null : messages / flow.seconds);
  const counted = (messages: number): number | null => perSecond(depthOnly ? null : messages);
  const range = (messages: number | null, margin: number) => (messages === null ? null : ratePerSecond(messages, flow.seconds, margin));
  const isAllCounted = { in: flow.arrived === flow.published && routes.deadLettersFrom.length === 0, out: flow.departed === flow.done };
  return {
    inPerSecond: perSecond(counts.in),
    outPerSecond: perSecond(counts.out),
    finishedPerSecond: counted(flow.done),
    ackPerSecond: counted(flow.acked),
    redeliverPerSecond: counted(flow.requeued),
    getPerSecond: counted(flow.polls),
    deadLettersPerSecond: perSecond(counts.deadLetters),
    lostPerSecond: perSecond(counts.lost),
    refusedPerSecond: perSecond(counts.refused),
    rateRanges: {
      overSeconds: flow.seconds,
      in: range(counts.in, isAllCounted.in ? 0 : flow.margin),
      out: range(counts.out, isAllCounted.out ? ackBatch(activity.window.samples, facts.flowStart) : flow.margin),
      deadLetters: range(counts.deadLetters, flow.margin),
      lost: range(counts.lost, flow.margin),
      refused: range(counts.refused, flow.margin),
    },
    waitingTime: knowsDepartures && !activity.holdsScheduledWork ? waitingTime(activity.arrivals, activity.window.samples) : null,
    totals,
  };
}
