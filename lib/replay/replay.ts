import { setImmediate } from "node:timers/promises";
import type { Policy } from "@/lib/config/policy";
import type { Incident } from "@/lib/engine/incidents/incident";
import type { History } from "./history";
import { type Outcome, incidentOutcome, messageOutcome } from "./outcome";
import { HistoryError, NO_POLLS, type Span } from "./span";
import { inSpan, stepUnder } from "./stepping";

/** The span is that of the first and last poll, which may be less than was asked for. */
export interface Replayed extends Span, Outcome {
  polls: number;
}

/** How often the replay yields, so that Ctrl-C is handled and progress shown. */
const YIELD_EVERY_MS = 25;
const CHECK_TIME_EVERY_POLLS = 8;

/** Steps the engine through the history as if `policy` had been loaded at the start of the span. `onProgress` is given the share done. */
export async function replay(history: History, policy: Policy, onProgress?: (share: number) => void): Promise<Replayed> {
  const replayed: Replayed = { from: Infinity, to: 0, polls: 0, incidents: [], messages: [] };
  let yieldedAt = performance.now();
  for await (const ofCluster of history.byCluster) {
    let open: Incident[] = [];
    let startedAt: number | undefined;
    for await (const stretch of ofCluster.stretches) {
      for (const recorded of inSpan(history, ofCluster, stretch)) {
        const { now } = recorded;
        const { events, incidents, messages } = stepUnder(policy, ofCluster.state, recorded);
        for (const { kind, incident } of events) if (kind === "ended") replayed.incidents.push(incidentOutcome(incident));
        for (const message of messages) {
          const notified = messageOutcome(message);
          if (notified) replayed.messages.push(notified);
        }
        open = incidents;
        replayed.from = Math.min(replayed.from, (startedAt ??= now));
        replayed.to = Math.max(replayed.to, now);
        if (++replayed.polls % CHECK_TIME_EVERY_POLLS !== 0 || performance.now() - yieldedAt < YIELD_EVERY_MS) continue;
        onProgress?.(
          (history.clusters.indexOf(ofCluster.cluster) + (now - startedAt) / (history.to - startedAt + 1)) / history.clusters.length,
        );
        await setImmediate();
        yieldedAt = performance.now();
      }
    }
    for (const incident of open) replayed.incidents.push(incidentOutcome(incident));
  }
  if (replayed.polls === 0) throw new HistoryError(NO_POLLS);
  replayed.incidents.sort((a, b) => a.openedAt - b.openedAt);
  replayed.messages.sort((a, b) => a.at - b.at);
  return replayed;
}
