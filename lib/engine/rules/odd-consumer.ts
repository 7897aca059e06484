/** Replicas run the same code on the same messages, so one that does far worse than its peers is the fault itself. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { stoppedBesideWorking } from "@/lib/engine/baselines/queue/pace";
import { clientName } from "@/lib/engine/observe/queue/clients";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { TIMES_USUAL } from "@/lib/signals/baseline";
import { EXCESS_FAILURES } from "@/lib/signals/failure-evidence";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { DEPLOY_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import { count, duration, list } from "@/lib/text/quantities";
import type { Cause } from "./description";

interface Odd {
  stall: ChannelStall;
  name: string;
  figure: number;
}

/** The one consumer whose figure is at least `least`, and several times that of all the others together. */
function oddOneOut({ activity, consumers, clients }: QueueFacts, figureOf: (stall: ChannelStall) => number, least: number): Odd | null {
  const own = activity.channelStalls.filter(({ channel }) => !clients.sharedChannels.has(channel));
  const [worst, ...peers] = own.map((stall) => ({ stall, figure: figureOf(stall) })).sort((a, b) => b.figure - a.figure);
  const ofPeers = peers.reduce((sum, { figure }) => sum + figure, 0);
  const consumer = consumers?.find(({ channel }) => channel === worst?.stall.channel);
  if (!worst || !consumer || worst.figure < Math.max(least, TIMES_USUAL * ofPeers)) return null;
  return peers.some(({ stall }) => stall.ackPerSecond) ? { ...worst, name: clientName(consumer, clients) } : null;
}

/** Adds to a cause of failures that they come from one consumer, if they do. */
export function withFailingConsumer(facts: QueueFacts, cause: Cause): Cause {
  const letGo = ({ channel, delivered, deliveredAtAck = delivered }: ChannelStall): number =>
    Math.max(0, delivered - deliveredAtAck - (facts.clients.channels.get(channel)?.unacked ?? 0));
  const odd = oddOneOut(facts, letGo, EXCESS_FAILURES);
  if (!odd) return cause;
  return {
    ...cause,
    why: `${cause.why} ${odd.name} has acked none of its last ${count(odd.figure)}, while the others work.`,
    nextStep: `Stop ${odd.name}, and read its logs. ${cause.nextStep}`,
  };
}

/** Where most consumers stop, work piles up before their stalls reach the limit of `stuck-consumer`. */
export function stoppedConsumersCause(facts: QueueFacts): Cause | null {
  const { activeConsumers, clients, consumers } = facts;
  const stopped = stoppedBesideWorking(facts);
  if (stopped.length === 0) return null;
  const channels = new Set<string | null>(stopped.map(({ channel }) => channel));
  const names = new Set(consumers?.filter(({ channel }) => channels.has(channel)).map((one) => clientName(one, clients)));
  const seconds = Math.round(stopped.reduce((least, stall) => Math.min(least, stall.seconds), Infinity));
  const who = `${count(stopped.length)} of its ${count(activeConsumers ?? 0)} consumers ${stopped.length === 1 ? "has" : "have"}`;
  return {
    id: "consumer-hung",
    why: `${who} acked nothing for ${duration(seconds)}, while the rest keep their pace: ${list([...names])}.`,
    nextStep: "Check in their logs whether they are at long jobs. If not, restart them: the held messages go back to the others.",
  };
}

/**
 * Work goes round in turn, so it piles up in the prefetch of a slow consumer while the others are idle. One that has stopped is left out,
 * and so is one that has only just finished a long job. `leastWaitSeconds` is how long it must take over what it holds.
 */
export function slowConsumerCause(facts: QueueFacts, leastWaitSeconds = 0): Cause | null {
  const { activity, clients, sample } = facts;
  const held = ({ channel }: ChannelStall): number => clients.channels.get(channel)?.unacked ?? 0;
  const odd = oddOneOut(facts, held, Math.max(SMALLEST_BACKLOG, depthOf(sample) / 2));
  const quickest = activity.channelStalls.reduce((most, { recentAcks = 0 }) => Math.max(most, recentAcks), 0);
  if (!odd) return null;
  const { steadySeconds = 0, recentAcks = 0 } = odd.stall;
  const waitSeconds = odd.figure / (recentAcks / SUSTAINED_SECONDS);
  if (steadySeconds < DEPLOY_SECONDS || 2 * recentAcks > quickest || waitSeconds < leastWaitSeconds) return null;
  return {
    id: "consumers-slowed",
    why: `${odd.name} finishes far fewer than the others, and holds ${count(odd.figure)} while they keep up.`,
    nextStep: `Restart ${odd.name}: what it holds goes back to the others. A lower prefetch keeps work from waiting behind one slow consumer.`,
  };
}
