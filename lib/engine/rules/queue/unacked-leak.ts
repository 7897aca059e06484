import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { usualArrivalsPerSecond } from "@/lib/engine/baselines/queue/usual";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { fullestConsumer } from "@/lib/engine/observe/queue/cut-offs";
import { slowConsumerCause } from "@/lib/engine/rules/odd-consumer";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, pending } from "@/lib/engine/rules/verdict";
import { TIMES_USUAL } from "@/lib/signals/baseline";
import { recentFlow } from "@/lib/signals/flow";
import { SHORTEST_DRAIN_INTERVAL_SECONDS } from "@/lib/signals/growth";
import { FEWEST_NEVER_ACKED, acksFollowDeliveries } from "@/lib/signals/overtaken";
import { indexBefore } from "@/lib/signals/window";
import { count, duration, percent } from "@/lib/text/quantities";
import { timeoutWords } from "./consumer-timeout";

export const LEAK_ADVICE =
  "Find the path through the handler that neither acks nor rejects, such as an exception or an early return. A restart gives the messages back, but the leak goes on.";

interface Leak {
  messages: number;
  seconds: number;
}

/**
 * A leak lifts the floor under unacked for far longer than any job takes. Consumers that are slightly too slow lift it too,
 * but their acks keep a pace of their own, and their unacked falls whenever arrivals happen to be few.
 */
function leakOf({ activity, baselines, flow, sample, limits }: QueueFacts, firing: boolean): Leak | null {
  const { unackedFloor: floor, neverAcked, holdsScheduledWork, window } = activity;
  // Celery holds countdown tasks unacked on purpose.
  if (holdsScheduledWork) return null;
  const risen = floor ? floor.messages - floor.fromMessages : 0;
  if (firing) return neverAcked ?? (floor && risen >= FEWEST_NEVER_ACKED ? floor : null);
  if (!floor || risen < FEWEST_NEVER_ACKED || floor.seconds < Math.max(LATE_SECONDS, 2 * limits.drainInterval)) return null;
  // A spike that is just more than the consumers can do looks the same.
  if (flow && flow.arrived > TIMES_USUAL * (usualArrivalsPerSecond(baselines) ?? Infinity) * flow.seconds) return null;
  const isSteady = floor.fell * TIMES_USUAL <= risen && risen * TIMES_USUAL < sample.acked - floor.fromAcked;
  return isSteady && acksFollowDeliveries(window.samples, indexBefore(window.samples, floor.seconds)) ? (neverAcked ?? floor) : null;
}

/** Whichever comes first of a full prefetch and the consumer timeout. */
function timeLeft(facts: QueueFacts, { messages, seconds }: Leak): string | null {
  const toFull = ((facts.ceiling ?? Infinity) - messages) / (messages / seconds);
  const isFullFirst = toFull > 0 && toFull < (facts.limits.consumerTimeout ?? Infinity) - seconds;
  return isFullFirst
    ? `They fill its prefetch in about ${duration(Math.ceil(toFull))}, and work then stops.`
    : timeoutWords(facts, seconds);
}

export const unackedLeak = defineQueueRule({
  id: "unacked-leak",
  about: "Consumers never ack some of their messages, while they go on acking the rest.",
  quantity: "Messages that are never acked",
  roles: ["work"],
  needs: ["flow", "counters"],
  uses: ["consumers", "channels"],
  settings: durations(10, 30),
  measure(facts, { firing }) {
    const leak = leakOf(facts, firing);
    return { unit: "count" as const, value: leak?.messages ?? 0, limit: FEWEST_NEVER_ACKED, leak };
  },
  judge(facts, { leak }) {
    const { neverAcked, holdsScheduledWork, readySeconds } = facts.activity;
    if ((leak || neverAcked) && slowConsumerCause(facts)) return clear("unacked is rising behind one slow consumer");
    // A mere suspicion holds up the alert on growth, so it lasts only until work waits.
    const isSuspected = neverAcked && !holdsScheduledWork && readySeconds === 0;
    const isTooSoon = isSuspected && neverAcked.seconds < LATE_SECONDS + SHORTEST_DRAIN_INTERVAL_SECONDS;
    if (!leak) return isTooSoon ? pending("unacked is rising, but not yet for long") : clear("what is delivered gets acked");
    return breach("warning", () => {
      const { consumers, clients, activity } = facts;
      const fullest = fullestConsumer(consumers ?? [], clients);
      const where = fullest ? `, ${consumers?.length === 1 ? "all" : "the most"} on ${clientName(fullest, clients)}` : "";
      const flow = recentFlow(activity.window.samples, leak.seconds);
      const share = flow && flow.taken > flow.acked ? `About ${percent(1 - flow.acked / flow.taken)} of its messages` : "Some messages";
      return {
        what: "is leaking unacked messages",
        cause: {
          id: "never-acked",
          why: `${share} are never acked: ${count(leak.messages)} in ${duration(Math.round(leak.seconds))}${where}.`,
          nextStep: LEAK_ADVICE,
        },
        figures: [{ label: "Never acked", value: count(leak.messages) }],
        timeLeft: timeLeft(facts, leak),
      };
    });
  },
});
