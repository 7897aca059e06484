/** Who would hear of each fault of a queue, at what severity and how soon. Nothing is sent, and nothing stored. */
import { setImmediate } from "node:timers/promises";
import { DAYS, type MaintenanceWindow } from "@/lib/config/delivery";
import { effectiveRules } from "@/lib/config/effective";
import type { Policy } from "@/lib/config/policy";
import { queuePolicy } from "@/lib/config/resolve";
import { ownershipOf } from "@/lib/config/services";
import { narrowState } from "@/lib/engine/narrow";
import { RULES } from "@/lib/engine/rules/registry";
import type { EngineState } from "@/lib/engine/state";
import type { Inputs } from "@/lib/engine/step";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { rate } from "@/lib/text/quantities";
import { explain } from "./explain";
import { FAULTS, FAULT_IDS, type FaultId, type FaultSizes, USUAL_SIZES } from "./faults";
import { type Setup, play } from "./play";
import { type Present, type PresentCluster, type PresentQueue, queuesIn } from "./present";
import type { FaultCoverage, QueueCoverage } from "./result";
import { type Traffic, trafficOf } from "./traffic";

const HORIZON_SECONDS = 3600;
const LONGEST_HORIZON_SECONDS = 86_400;

/** Long enough for every wait that the config sets for the queue. */
function horizonOf(policy: Policy, { cluster, vhost, name, queue }: QueueView): number {
  const settings = effectiveRules(policy, RULES, { cluster, vhost, name, type: queue.type }, {}).flatMap((rule) => rule.settings);
  const waits = settings.map(({ unit, from, value }) => (unit === "duration" && from !== "default" ? (value ?? 0) : 0));
  // Behind consumers at half speed, age grows half as fast as the clock.
  return Math.min(LONGEST_HORIZON_SECONDS, Math.max(HORIZON_SECONDS, 3 * Math.max(...waits)));
}

const isAlways = ({ days, from, to }: MaintenanceWindow): boolean => DAYS.every((day) => days.includes(day)) && to - from === 24 * 60;

function coverFault(fault: FaultId, sizes: FaultSizes, setup: Setup, traffic: Traffic, isObserving: boolean): FaultCoverage | null {
  const { title, stopsWork, change: changeOf, unseen } = FAULTS[fault];
  const change = changeOf(traffic, sizes, setup.queue);
  if (!change) return null;
  const blank = { fault, title, notifications: [], why: null, fix: null };
  const invisible = unseen?.(traffic);
  if (invisible) return { ...blank, outcome: "nobody", isGap: true, ...invisible };

  const played = play(setup, change);
  const { notifications, alerts, gained } = played;
  if (fault === "traffic-doubles" && alerts.length === 0 && gained < traffic.perSecond * 60)
    return {
      ...blank,
      outcome: "no-harm",
      isGap: false,
      why: `its consumers would keep up with ${rate(sizes.trafficFactor * traffic.perSecond)}`,
    };
  const outcome = notifications.some(({ pages }) => pages) ? "page" : notifications.length > 0 ? "message" : "nobody";
  const isGap = outcome === "nobody" || (outcome === "message" && stopsWork);
  const playUnder = (policy: Policy) => play({ ...setup, inputs: { ...setup.inputs, policy } }, change);
  return { ...blank, outcome, isGap, notifications, ...(isGap && explain({ fault, setup, played, isObserving, playUnder })) };
}

function whyNotPlayed({ role, roleReason, state, consumers, ready }: QueueView): string | null {
  if (role !== "work" && role !== "polled")
    return `Faults are played only on queues that are worked, and this has the role ${role}. ${roleReason}`;
  if (state === "warning" || state === "critical") return "It has an alert now, so its traffic is not its usual.";
  return consumers === null || ready === null ? "The broker gives no figures for it just now." : null;
}

function coverQueue(
  { state, pollSeconds, problem }: PresentCluster,
  queue: PresentQueue,
  inputs: Inputs,
  sizes: FaultSizes,
): QueueCoverage {
  const { view } = queue;
  const { cluster, vhost, name } = view;
  const { policy } = inputs;
  const { queueStates, startedAt, steppedAt } = state.memory;
  const team =
    queuePolicy(policy, { cluster, vhost, name, type: view.queue.type }).team?.value ??
    ownershipOf(policy.services ?? [], view.services ?? []).team;
  const traffic = trafficOf(queue, queueStates);
  const notPlayed = problem === undefined ? whyNotPlayed(view) : `Thump cannot see its cluster just now. ${problem}`;
  const horizonSeconds = horizonOf(policy, view);
  const about = { cluster, vhost, name, team, at: steppedAt ?? view.at, traffic, horizonSeconds, notPlayed };
  if (notPlayed) return { ...about, faults: [] };
  const observeForMs = (policy.clusters.find((one) => one.name === cluster)?.observeForSeconds ?? 0) * 1000;
  const isObserving = about.at < (startedAt ?? 0) + observeForMs;
  const setup = { state: JSON.stringify(state), queue, pollSeconds, inputs, horizonSeconds };
  return { ...about, faults: FAULT_IDS.flatMap((fault) => coverFault(fault, sizes, setup, traffic, isObserving) ?? []) };
}

/** Each queue with a state of its own. Halving keeps the copying from growing with the square of their number. */
function* oneByOne(cluster: PresentCluster): Generator<[PresentCluster, PresentQueue]> {
  const { queues } = cluster;
  const state = JSON.parse(JSON.stringify(cluster.state)) as EngineState;
  narrowState(state, queuesIn(queues));
  if (queues.length === 1 && queues[0]) return yield [{ ...cluster, state }, queues[0]];
  const half = Math.ceil(queues.length / 2);
  for (const part of [queues.slice(0, half), queues.slice(half)]) if (part.length > 0) yield* oneByOne({ ...cluster, state, queues: part });
}

/** Gives each queue's coverage as it is found. Maintenance windows are left out, so that the answer does not depend on the hour. */
export async function* coverage({ policy, silences, clusters }: Present, sizes = USUAL_SIZES): AsyncGenerator<QueueCoverage> {
  const inputs = { policy: { ...policy, maintenance: policy.maintenance.filter(isAlways) }, silences, acknowledgements: [] };
  for (const whole of clusters)
    for (const [cluster, queue] of oneByOne(whole)) {
      yield coverQueue(cluster, queue, inputs, sizes);
      await setImmediate();
    }
}
