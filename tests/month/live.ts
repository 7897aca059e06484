import type { Severity } from "@/lib/config/policy";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { policyOf } from "@/tests/support/config";
import { type Random, seededRandom } from "@/tests/support/traffic/random";
import { type LongWait, QueueModel } from "./model";
import { type QueuePlan, consumersFor, planQueue } from "./queues";
import { POLL_SECONDS, statisticsOf } from "./statistics";
import type { Traces } from "./traces";

export const DAY = 86_400;
const FAULT_SECONDS = 1200;
const FAULTY_DAYS = 3;
const MONDAY = Date.UTC(2027, 0, 4);

const FAULTS = {
  "all hang": (model: QueueModel) => model.workers.forEach((worker) => model.hang(worker)),
  "one hangs": (model: QueueModel) => model.hang(model.workers[0]!),
  "all leave": (model: QueueModel) => model.setConsumers(0),
  "half fail": (model: QueueModel) => void (model.rejectShare = 0.5),
  "20 times slower": (model: QueueModel) => model.setSlowdown(20),
};
export const FAULT_KINDS = Object.keys(FAULTS) as (keyof typeof FAULTS)[];

export interface Fault {
  kind: keyof typeof FAULTS;
  from: number;
  /** When it first had a message to act on. */
  bitAt: number | null;
  to: number;
  /** When its backlog was gone. */
  clearedAt: number | null;
  failed: number;
}

export interface SeenIncident {
  openedAt: number;
  endedAt: number;
  /** When each of its alerts fired. */
  firedAt: number[];
  rule: string;
  cause: string;
  summary: string;
  severity: Severity;
}

/** What happened to one queue, and what Thump said. Times are seconds since the start. */
export interface Life {
  plan: QueuePlan;
  faults: Fault[];
  longWaits: LongWait[];
  incidents: SeenIncident[];
}

/** How many consumers there should be: as sized, or as a scaler sees the traffic a minute or two late, and none during a deploy. */
function staffing(plan: QueuePlan, random: Random): (now: number) => number {
  const lateSeconds = random.between(60, 120);
  const rateAt = (at: number) => plan.rates[Math.max(0, Math.floor(at / plan.intervalSeconds))] ?? 0;
  let deployAt = 0;
  let backAt = 0;
  return (now) => {
    if (plan.deployed && now >= deployAt) {
      if (now > 0) backAt = now + random.between(15, 45);
      deployAt = now + random.between(0.1, 0.5) * DAY;
    }
    if (now < backAt) return 0;
    if (!plan.autoscales) return plan.consumers;
    // Like Kubernetes, it scales down only after five minutes of less traffic.
    let rate = 0;
    for (let ago = 0; ago <= 300; ago += 60) rate = Math.max(rate, rateAt(now - lateSeconds - ago));
    return Math.min(plan.consumers, consumersFor(rate, plan.jobSeconds));
  };
}

/** Each fault has a fifth of the last days to itself, in a random order, and starts in the first half of it. */
function scheduleFaults(days: number, random: Random): { kind: Fault["kind"]; at: number }[] {
  const faultyDays = Math.min(FAULTY_DAYS, days / 3);
  const slot = (faultyDays * DAY) / FAULT_KINDS.length;
  return FAULT_KINDS.map((kind) => ({ kind, order: random.between(0, 1) }))
    .sort((a, b) => a.order - b.order)
    .map(({ kind }, index) => ({ kind, at: (days - faultyDays) * DAY + (index + random.between(0, 0.5)) * slot }));
}

/** Plays faults one after another. Each waits until the queue has kept up for ten minutes, so that its harm is its own. */
function faultPlayer(model: QueueModel, plan: QueuePlan, days: number, random: Random) {
  const due = scheduleFaults(days, random);
  const faults: Fault[] = [];
  let behindAt = 0;
  let rejectedBefore = 0;

  function follow(fault: Fault): void {
    const { now, workers } = model;
    if (now < fault.to) {
      const bites = fault.kind === "one hangs" ? workers[0]!.held.length > 0 : model.ready + model.unacked > 0;
      fault.failed = fault.kind === "half fail" ? model.totals.rejected - rejectedBefore : 0;
      if (fault.kind === "half fail" ? fault.failed > 0 : bites) fault.bitAt ??= Math.max(fault.from, now - POLL_SECONDS);
    } else if (now === fault.to) {
      workers.forEach((worker) => model.resume(worker));
      model.setSlowdown(1);
      model.rejectShare = plan.rejectShare ?? 0;
    } else if (behindAt < now) fault.clearedAt = now;
  }

  return {
    faults,
    /** Gives the fault that is under way. */
    play(): Fault | undefined {
      const { now } = model;
      if (now < (days - FAULTY_DAYS - 1) * DAY) return undefined;
      if (model.waitSeconds > 30 + plan.jobSeconds || model.workers.length === 0) behindAt = now;
      const last = faults.at(-1);
      if (last?.clearedAt === null) follow(last);
      else if (due[0] && now >= due[0].at && now - behindAt >= 600 && now + 2 * FAULT_SECONDS < days * DAY) {
        const { kind } = due.shift()!;
        faults.push({ kind, from: now, bitAt: null, to: now + FAULT_SECONDS, clearedAt: null, failed: 0 });
        rejectedBefore = model.totals.rejected;
        FAULTS[kind](model);
      }
      return faults.findLast(({ to }) => now < to);
    },
  };
}

/** One queue's days, watched by the engine with no config. */
export function liveQueue(index: number, traces: Traces, days: number, seed: number): Life {
  const random = seededRandom(`month/${seed}/${index}`);
  const plan = planQueue(index, traces, days, seed, random);
  const model = new QueueModel(plan, random.fork("messages"));
  const statistics = statisticsOf(model, plan, MONDAY);
  const staff = staffing(plan, random.fork("staff"));
  const player = faultPlayer(model, plan, days, random.fork("faults"));
  const state = newState("default");
  const inputs = { policy: policyOf(), silences: [], acknowledgements: [] };
  const incidents = new Map<string, SeenIncident>();
  const secondsOf = (at: number) => (at - MONDAY) / 1000;

  while (model.now < days * DAY) {
    const consumers = staff(model.now);
    const fault = player.play();
    // A deploy or a scaler would replace the hung consumers, or bring back those that left.
    if (!fault || fault.kind === "half fail" || fault.kind === "20 times slower") model.setConsumers(consumers);
    const snapshot = statistics.poll();
    for (const { incident } of step(state, snapshot, inputs, snapshot.at).events) {
      const [{ rule, diagnosis }] = incident.alerts;
      const first = { openedAt: model.now, rule, cause: diagnosis.cause, summary: diagnosis.summary, firedAt: [] };
      const seen = incidents.get(incident.id) ?? first;
      incidents.set(incident.id, {
        ...seen,
        firedAt: [...new Set([...seen.firedAt, ...incident.alerts.map(({ firedAt }) => secondsOf(firedAt))])],
        severity: incident.severity,
        endedAt: incident.ended ? model.now : days * DAY,
      });
    }
  }
  return { plan, faults: player.faults, longWaits: model.longWaits, incidents: [...incidents.values()] };
}
