import { SimulatedBroker } from "@/lib/simulator/broker";
import { timeline } from "./timeline";

/**
 * Watches one healthy queue, modelled message by message, whose depth, counters and channels are each read at a moment of
 * their own, up to 5 s apart, as a real broker's are. That disagreement is what false alarms are made of.
 */
export function watchNoisyQueue({
  hours,
  seed,
  perSecond,
  consumers,
  busy,
  prefetch,
  spread = "even",
  rejectShare = 0,
  clump = 1,
  ackEvery = 1,
  settings = {},
}) {
  const watch = timeline({ seed });
  watch.keepViews = false;
  const { random } = watch;
  const model = new SimulatedBroker({ cluster: "default", startAt: 0 });
  model.declare({ name: "orders", settings }).set({ consumers, prefetch });
  model.advance(1);
  const template = model.snapshot();

  const meanJob = (busy * consumers) / perSecond;
  const job = {
    even: () => meanJob * random.between(0.8, 1.2),
    exponential: () => meanJob * random.gap(),
    "long-tailed": () => meanJob * random.gap() * random.gap(),
  }[spread];
  const workers = Array.from({ length: consumers }, () => ({ todo: 0, finished: 0, doneAt: Infinity, deliver: 0, ack: 0 }));
  let [clock, arrivesAt, ready, publish, turn] = [0, 0, 0, 0, 0];

  function runUntil(until) {
    for (;;) {
      const worker = workers.reduce((a, b) => (b.doneAt < a.doneAt ? b : a));
      if (Math.min(worker.doneAt, arrivesAt) > until) return;
      clock = Math.min(worker.doneAt, arrivesAt);
      if (clock === arrivesAt) {
        ready += clump;
        publish += clump;
        arrivesAt += (random.gap() * clump) / perSecond;
      } else {
        worker.todo--;
        if (!random.chance(rejectShare)) worker.finished++;
        if (worker.finished >= ackEvery) [worker.ack, worker.finished] = [worker.ack + worker.finished, 0];
        worker.doneAt = worker.todo > 0 ? clock + job() : Infinity;
      }
      for (let full = 0; ready > 0 && full < consumers;) {
        const next = workers[turn++ % consumers];
        full = next.todo + next.finished < prefetch ? 0 : full + 1;
        if (full > 0) continue;
        ready--;
        next.deliver++;
        if (next.todo++ === 0) next.doneAt = clock + job();
      }
    }
  }

  const sum = (key) => workers.reduce((total, worker) => total + worker[key], 0);
  let lag = 2;
  watch.distort = ({ at }) => {
    lag = (lag + random.between(-0.3, 0.3) + 5) % 5;
    runUntil(watch.seconds - lag);
    const depth = { ready, unacked: sum("todo") + sum("finished") };
    const held = workers.map(({ todo, finished }) => todo + finished);
    runUntil(watch.seconds);
    const [row] = template.queues.value.rows;
    const counters = { ...row.counters, publish, deliver: sum("deliver"), ack: sum("ack") };
    const channels = template.channels.value.map((channel, index) => ({
      ...channel,
      unacked: held[index],
      deliver: workers[index].deliver,
      ack: workers[index].ack,
    }));
    return {
      ...template,
      at,
      queues: { ...template.queues, at, value: { complete: true, rows: [{ ...row, ...depth, counters }] } },
      channels: { ...template.channels, at, value: channels },
    };
  };
  watch.run(hours * 3600);
  return watch;
}

/** Consumers that start on every message at once. After ten minutes jobs take 10 s in place of 1 s, and traffic climbs from 5/s to 60/s. */
export function watchConcurrentQueue(seed) {
  const watch = timeline({ seed });
  watch.broker.declare({ name: "orders" }).set({ consumers: 1, prefetch: 0 });
  let [arrivesAt, publish] = [0, 0];
  let doneAt: number[] = [];
  function runUntil(until) {
    while (arrivesAt <= until) {
      publish++;
      doneAt.push(arrivesAt + (arrivesAt < 600 ? 1 : 10) * watch.random.between(0.9, 1.1));
      arrivesAt += watch.random.gap() / Math.min(60, Math.max(5, (arrivesAt - 600) / 5));
    }
    doneAt = doneAt.filter((at) => at > until);
    return doneAt.length;
  }
  watch.distort = (snapshot) => {
    const unacked = runUntil(watch.seconds - 2.5);
    const inHand = runUntil(watch.seconds);
    const counted = { deliver: publish, ack: publish - inHand };
    const [row] = snapshot.queues.value.rows;
    Object.assign(row, { unacked, counters: { ...row.counters, publish, ...counted } });
    Object.assign(snapshot.channels.value[0], { unacked, ...counted });
    return snapshot;
  };
  watch.run(1500);
  return watch;
}

export const NOISY_QUEUES = [
  { perSecond: 8, consumers: 3, busy: 0.75, prefetch: 30, spread: "exponential" },
  { perSecond: 2, consumers: 1, busy: 0.85, prefetch: 1, spread: "exponential" },
  { perSecond: 20, consumers: 2, busy: 0.85, prefetch: 250, spread: "exponential" },
  { perSecond: 1, consumers: 4, busy: 0.7, prefetch: 10, spread: "long-tailed" },
  { perSecond: 10, consumers: 4, busy: 0.6, prefetch: 20, spread: "long-tailed", rejectShare: 0.01 },
  { perSecond: 10, consumers: 2, busy: 0.6, prefetch: 50, clump: 40 },
  { perSecond: 5, consumers: 2, busy: 0.5, prefetch: 10, clump: 200, settings: { ttlSeconds: 3600, maxLength: 100_000 } },
  { perSecond: 4, consumers: 2, busy: 0.3, prefetch: 100, ackEvery: 100 },
  { perSecond: 0.05, consumers: 4, busy: 0.65, prefetch: 1, spread: "exponential" },
  { perSecond: 0.03, consumers: 1, busy: 0.02, prefetch: 10, spread: "exponential", rejectShare: 0.02 },
];
