/** Finds the messages that a node's restart has lost, by comparing what its classic queues hold before and after. */
import type { Nodes } from "@/lib/engine/observe/cluster/nodes";
import type { Counters } from "@/lib/rabbitmq/snapshot";
import { recentFlow } from "@/lib/signals/flow";
import { SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS, depthOf, fell, indexBefore } from "@/lib/signals/window";
import { type Lookups, routesOf } from "./lookups";
import { belongsToOneClient, isDepthOnly, roleOf } from "./role";
import type { HeldBeforeBreak, QueueState, QueueStates } from "./state";
import { staleSecondsOf } from "./statistics";

/** Null where nothing waits, or where messages have another way to vanish while the node is away. */
function heldBy(state: QueueState, lookups: Lookups): HeldBeforeBreak | null {
  const { vhost, name, type, node, members, consumers, counters, settings } = state.queue;
  const samples = state.activity?.window.samples ?? [];
  const sample = samples.at(-1);
  if (!sample || depthOf(sample) === 0 || type !== "classic" || node === null || (members?.length ?? 0) > 1) return null;
  const { role } = roleOf(state, routesOf(lookups, state), lookups.declared(state).role);
  if (role === "delay" || belongsToOneClient(name, role) || settings.ttlSeconds !== null || isDepthOnly(state)) return null;
  const flow = recentFlow(samples, SUSTAINED_SECONDS);
  const outPerSecond = flow ? flow.departed / flow.seconds : 0;
  // Consumers may have finished what they held, or what had only just come, in the moments before the node stopped.
  const waiting = consumers ? Math.min(...samples.slice(indexBefore(samples, SUSTAINED_SECONDS)).map(({ ready }) => ready)) : sample.ready;
  const before = { at: sample.at, messages: depthOf(sample), waiting, outPerSecond, counters };
  return { vhost, name, node, durable: settings.durable, ...before, listedAgainAt: null, survivors: 0, loss: null };
}

/** Call at the first sign of a restart, before that poll's rows are taken in. */
export function noteHeld(states: QueueStates, lookups: Lookups, now: number): void {
  for (const state of Object.values(states.queues)) {
    const held = now - state.listedAt <= WINDOW_SECONDS * 1000 ? heldBy(state, lookups) : null;
    if (held) (states.heldBeforeBreak ??= {})[state.key] ??= held;
  }
}

const takenBy = ({ deliver, deliverNoAck, get, getNoAck }: Counters): number =>
  (deliver ?? 0) + (deliverNoAck ?? 0) + (get ?? 0) + (getNoAck ?? 0);

/** Gives whether the count of survivors is final. Depth can fall before the counters show who took the messages, so that takes a while. */
function countSurvivors(held: HeldBeforeBreak, state: QueueState, states: QueueStates): boolean {
  const { queue, listedAt } = state;
  if (listedAt <= states.brokenAt || queue.ready === null) return false;
  const taken = takenBy(queue.counters) - (fell(held.counters, queue.counters) ? 0 : takenBy(held.counters));
  // Whatever has come since counts too, so the loss is the least that it can be.
  held.survivors = Math.max(held.survivors, isDepthOnly(state) ? held.messages : queue.ready + Math.max(taken, queue.unacked ?? 0));
  held.listedAgainAt ??= listedAt;
  return listedAt - held.listedAgainAt >= staleSecondsOf(states.statisticsInterval) * 1000;
}

/** Gives whether there is still reason to remember it. */
function follow(held: HeldBeforeBreak, state: QueueState | undefined, states: QueueStates, nodes: Nodes, now: number): boolean {
  if (held.loss) return now - held.loss.foundAt <= WINDOW_SECONDS * 1000;
  const node = nodes.all.find((record) => record.node.name === held.node)?.node;
  if (!node || (!state && held.durable)) return false;
  if (!nodes.current || node.state !== "running" || node.uptimeSeconds === null) return true;
  const secondsToStart = (now - held.at) / 1000 - node.uptimeSeconds;
  if (secondsToStart < 0) return false;
  if (state && !countSurvivors(held, state, states)) return true;
  const mayHaveLeft = held.outPerSecond * (secondsToStart + staleSecondsOf(states.statisticsInterval));
  const messages = Math.floor(held.waiting - held.survivors - mayHaveLeft);
  // A publisher marks all its messages as persistent or none, so a small part is more likely a miscount.
  if (2 * messages >= held.messages) held.loss = { messages, foundAt: now };
  return held.loss !== null;
}

/** Call at each poll that shows the queues. */
export function trackRestarts(states: QueueStates, nodes: Nodes, now: number): void {
  const { heldBeforeBreak = {} } = states;
  for (const [key, held] of Object.entries(heldBeforeBreak))
    if (!follow(held, states.queues[key], states, nodes, now)) delete heldBeforeBreak[key];
}
