import type { TrafficQueue } from "@/tests/support/traffic/queue";
import { seededRandom } from "@/tests/support/traffic/random";
import type { Traffic } from "@/tests/support/traffic/traffic";
import { type Case, FAULTY, type Fault, HEALTHY, type Stage, WARM_UP } from "./cases/case";
import { FAULTS } from "./cases/faults";
import { LOOK_ALIKES } from "./cases/healthy";
import { nameDrawer } from "./cases/names";
import type { CaseTruth, QueueTruth, Truth } from "./truth";

/** Seconds. A backlog is gone once nothing in the queue is older than this. */
const FRESH = 3;
const LONGEST_RECOVERY = 300;
/** How long the run goes on after the last backlog is gone, for its incident to resolve. */
const AFTERMATH = 120;

/** Plays every case at once. `watch` is called when Thump should start. */
export async function playDrill(traffic: Traffic, seed: number, watch: () => Promise<void>, more: Case[] = []): Promise<Truth> {
  const startedAt = Date.now() + WARM_UP * 1000;
  const at = (seconds: number) => traffic.wait(seconds - (Date.now() - startedAt) / 1000);
  const declared = new Map<TrafficQueue, QueueTruth>();
  const sampledAt: number[] = [];

  async function until(condition: () => boolean, what: string) {
    for (const from = Date.now(); !condition(); await traffic.wait(0.05)) {
      if (Date.now() - from > LONGEST_RECOVERY * 1000) throw new Error(`The drill gave up waiting for ${what}.`);
    }
    return Date.now();
  }

  async function playCase({ title, expects, play }: Case, names: string[]): Promise<CaseTruth> {
    const truth: CaseTruth = { title, queues: [] };
    const random = seededRandom(seed).fork(title);
    const drawName = () => names.pop()!;

    const queue: Stage["queue"] = async (given = {}) => {
      const { name = drawName(), type = random.pick(["classic", "quorum"]), stamped, ...options } = given;
      const queue = await traffic.queue(name, { type, ...options });
      const entry = { name, inOrder: true, ages: stamped || type === "stream" ? null : [], flows: type === "stream" ? null : [] };
      declared.set(queue, entry);
      truth.queues.push(entry);
      return queue;
    };

    async function fault({ queue, from = HEALTHY + random.between(0, 10), lasts = FAULTY, ...script }: Fault) {
      declared.get(queue)!.inOrder = !script.outOfOrder;
      await at(from);
      const beganAt = Date.now();
      await script.begin?.();
      const affectedAt = script.hasBitten ? await until(script.hasBitten, `"${title}" to affect a message`) : beganAt;
      await at(from + lasts);
      const endedAt = Date.now();
      await script.end();
      const backlogGoneAt = await until(() => queue.truth.oldestAgeSeconds < FRESH, `the backlog of "${title}" to go`);
      truth.fault = { ...expects, causes: script.causes ?? expects!.causes, beganAt, affectedAt, endedAt, backlogGoneAt };
    }

    await play({ random, drawName, queue, at, fault });
    return truth;
  }

  function sample() {
    sampledAt.push(Date.now());
    for (const [queue, { ages, flows }] of declared) {
      if (ages) ages[sampledAt.length - 1] = Math.round(queue.truth.oldestAgeSeconds * 10) / 10;
      if (flows) flows[sampledAt.length - 1] = { totals: queue.truth.totals, waits: queue.truth.waits };
      queue.truth.waits = {};
    }
  }

  // Names are dealt beforehand, since cases draw in whatever order the broker answers them.
  const draw = nameDrawer(seededRandom(seed));
  const playing = [...FAULTS, ...LOOK_ALIKES, ...more].map((each) => playCase(each, [draw(), draw(), draw()]));
  let sampler: NodeJS.Timeout | undefined;
  const watching = at(0).then(() => {
    sampler = setInterval(sample, 1000);
    return watch();
  });
  try {
    const [cases] = await Promise.all([Promise.all(playing), watching]);
    await traffic.wait(AFTERMATH);
    const { longestStallMs, dropped } = traffic.health();
    if (dropped.length > 0) throw new Error(`The run is void: the broker dropped ${dropped.join(", ")}.`);
    return { seed, brokerVersion: traffic.brokerVersion, startedAt, cases, sampledAt, longestStallMs };
  } finally {
    clearInterval(sampler);
  }
}
