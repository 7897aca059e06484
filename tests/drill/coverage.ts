/** Asks coverage just before each fault of a recorded drill, and sets its answer beside what the receivers then heard. */
import { coverage } from "@/lib/coverage/coverage";
import type { FaultId } from "@/lib/coverage/faults";
import { ConsumerUsage, downstreamOf } from "@/lib/coverage/present";
import type { QueueCoverage } from "@/lib/coverage/result";
import { newState } from "@/lib/engine/state";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { stepUnder } from "@/lib/replay/stepping";
import { policyOf } from "@/tests/support/config";
import type { Recording } from "./recording";

/** The drill's cases that are, in kind and size, a fault that coverage plays. */
const PLAYED: Record<string, FaultId> = {
  "consumers gone": "consumers-die",
  "every consumer hung": "consumers-hang",
  "two a minute, consumer hung": "consumers-hang",
  "one of four consumers hung": "one-hangs",
  "traffic doubles past capacity": "traffic-doubles",
};

/** Never contacted. A chat would get the many faults of the drill as digests, later than one fault alone. */
const CONFIG = `
receivers: [{ name: hook, webhook: { url: "http://127.0.0.1:9" } }, { name: pager, pagerduty: { routing_key: ${"0".repeat(32)} } }]
routes: [{ to: hook }, { match: { severity: critical }, to: pager }]
`;

export interface Prediction {
  title: string;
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
  const cases = truth.cases
    .filter(({ title }) => title in PLAYED)
    .map(({ title, queues, fault }) => ({
      title,
      name: queues[0]!.name,
      ...fault!,
      real: new Map<string, number>(),
      asked: null as QueueCoverage | null,
    }));

  for (const recorded of ticks) {
    for (const one of cases.filter(({ asked, beganAt }) => !asked && recorded.now >= beganAt)) {
      const view = views.get(one.name)!;
      const queue = {
        view,
        downstream: await downstreamOf(view, async ({ name }) => views.get(name) ?? null),
        busyShare: usage.busyShare(view),
      };
      for await (const answer of coverage({ policy, silences: [], clusters: [{ state, pollSeconds: 5, queues: [queue] }] }))
        one.asked = answer;
    }
    usage.add(recorded.snapshot);
    const { messages, queues } = stepUnder(policy, state, recorded);
    for (const view of queues) views.set(view.name, view);
    for (const { receiver, at, reports } of messages)
      for (const { alerts, severity, ended } of reports) {
        const one = cases.find(({ name, beganAt, endedAt }) => alerts[0].subject.name === name && at >= beganAt && at <= endedAt);
        if (one && !ended && !one.real.has(`${receiver} ${severity}`))
          one.real.set(`${receiver} ${severity}`, Math.round((at - one.affectedAt) / 1000));
      }
  }

  return cases.flatMap(({ title, asked, real, affectedAt, endedAt }) => {
    const notifications = asked!.faults.find(({ fault }) => fault === PLAYED[title])?.notifications ?? [];
    const predicted = new Map(notifications.map(({ receiver, severity, afterSeconds }) => [`${receiver} ${severity}`, afterSeconds]));
    // The drill mends each fault, so what coverage expects only later cannot be checked.
    const due = [...predicted]
      .filter(([, seconds]) => seconds + tolerance(seconds) < (endedAt - affectedAt) / 1000)
      .map(([heard]) => heard);
    return [...new Set([...real.keys(), ...due])].map((heard) => {
      const [expected = null, found = null] = [predicted.get(heard), real.get(heard)];
      return {
        title,
        heard,
        predicted: expected,
        real: found,
        isRight: expected !== null && found !== null && Math.abs(expected - found) <= tolerance(found),
      };
    });
  });
}
