/** Asks coverage just before each fault of a recorded drill, and sets its answer beside what the receivers then heard. */
import { ConsumerUsage } from "@/lib/coverage/consumer-usage";
import { coverage } from "@/lib/coverage/coverage";
import type { FaultId, FaultSizes } from "@/lib/coverage/faults";
import { downstreamOf } from "@/lib/coverage/present";
import type { QueueCoverage } from "@/lib/coverage/result";
import { newState } from "@/lib/engine/state";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { stepUnder } from "@/lib/replay/stepping";
import { policyOf } from "@/tests/support/config";
import type { Totals } from "@/tests/support/traffic/ledger";
import type { Recording } from "./recording";
import type { FaultTruth, QueueTruth, Truth } from "./truth";

/** The kind of fault that each of the drill's causes is. A poison message and a lost binding are of no kind that coverage plays. */
const KINDS: Record<string, FaultId> = {
  "consumers-left": "consumers-die",
  "never-woke": "consumers-die",
  "consumers-hung": "consumers-hang",
  "consumer-hung": "one-hangs",
  "consumers-slowed": "consumers-slow",
  "max-length": "consumers-slow",
  "ttl-expiry": "consumers-slow",
  "rejects-rose": "all-fail",
  "traffic-rose": "traffic-doubles",
};

/** How large a fault was, by the generator's own counts. Thump's figures of the fault play no part in it. */
function sizesOf({ sampledAt }: Truth, queues: QueueTruth[], own: QueueTruth, { beganAt, endedAt }: FaultTruth): FaultSizes {
  const sampleAt = (at: number) => sampledAt.findLastIndex((time) => time <= at);
  function rate({ flows }: QueueTruth, total: keyof Totals, from: number, to: number) {
    return (flows![to]!.totals[total] - flows![from]!.totals[total]) / (sampledAt[to]! - sampledAt[from]!);
  }
  const during = (queue: QueueTruth, total: keyof Totals) => rate(queue, total, sampleAt(beganAt), sampleAt(endedAt));
  const failed = queues.filter((queue) => queue !== own).reduce((sum, queue) => sum + during(queue, "came"), 0);
  return {
    finishedShare: during(own, "acked") / during(own, "came"),
    failedShare: failed / during(own, "came"),
    trafficFactor: during(own, "came") / rate(own, "came", 0, sampleAt(beganAt)),
  };
}

/** Never contacted. A chat would get the many faults of the drill as digests, later than one fault alone. */
const CONFIG = `
receivers: [{ name: hook, webhook: { url: "http://127.0.0.1:9" } }, { name: pager, pagerduty: { routing_key: ${"0".repeat(32)} } }]
routes: [{ to: hook }, { match: { severity: critical }, to: pager }]
`;

export interface Prediction {
  title: string;
  kind: FaultId;
  /** A receiver and a severity. */
  heard: string;
  /** Null where there was none. */
  predicted: number | null;
  real: number | null;
  isRight: boolean;
}

const tolerance = (seconds: number) => Math.max(15, seconds / 4);

export async function predictDrill({ truth, ticks }: Recording): Promise<Prediction[]> {
  const [policy, state, usage] = [policyOf(CONFIG), newState(ticks[0]!.snapshot.cluster), new ConsumerUsage()];
  const views = new Map<string, QueueView>();
  const cases = truth.cases.flatMap(({ title, queues, fault }) => {
    const kind = KINDS[fault?.causes[0] ?? ""];
    if (!fault || !kind) return [];
    // The other queue of a case takes its failures, and has no more messages than the one that fails.
    const own = queues.reduce((a, b) => (b.flows!.at(-1)!.totals.came > a.flows!.at(-1)!.totals.came ? b : a));
    const sizes = sizesOf(truth, queues, own, fault);
    return { title, kind, sizes, name: own.name, ...fault, real: new Map<string, number>(), asked: null as QueueCoverage | null };
  });

  for (const recorded of ticks) {
    for (const one of cases.filter(({ asked, beganAt }) => !asked && recorded.now >= beganAt)) {
      const view = views.get(one.name)!;
      const queue = {
        view,
        downstream: await downstreamOf(view, async ({ name }) => views.get(name) ?? null),
        busyShare: usage.busyShare(view),
      };
      for await (const answer of coverage({ policy, silences: [], clusters: [{ state, pollSeconds: 5, queues: [queue] }] }, one.sizes))
        one.asked = answer;
    }
    usage.add(recorded.snapshot);
    const { messages, queues } = stepUnder(policy, state, recorded);
    for (const view of queues) views.set(view.name, view);
    for (const { receiver, at, reports } of messages)
      for (const { alerts, severity, ended } of reports) {
        const one = cases.find(({ name, beganAt, endedAt }) => alerts[0].subject.name === name && at >= beganAt && at <= endedAt);
        if (one && !ended && !one.real.has(`${receiver} ${severity}`))
          one.real.set(`${receiver} ${severity}`, Math.round((at - one.beganAt) / 1000));
      }
  }

  return cases.flatMap(({ title, kind, asked, real, beganAt, endedAt }) => {
    const notifications = asked!.faults.find(({ fault }) => fault === kind)?.notifications ?? [];
    const predicted = new Map(notifications.map(({ receiver, severity, afterSeconds }) => [`${receiver} ${severity}`, afterSeconds]));
    // The drill mends each fault, so what coverage expects only later cannot be checked.
    const due = [...predicted].filter(([, seconds]) => seconds + tolerance(seconds) < (endedAt - beganAt) / 1000).map(([heard]) => heard);
    return [...new Set([...real.keys(), ...due])].map((heard) => {
      const [expected = null, found = null] = [predicted.get(heard), real.get(heard)];
      return {
        title,
        kind,
        heard,
        predicted: expected,
        real: found,
        isRight: expected !== null && found !== null && Math.abs(expected - found) <= tolerance(found),
      };
    });
  });
}
