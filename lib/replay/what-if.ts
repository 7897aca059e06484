/** Replays one queue's history under one more config entry. */
import type { Policy, QueueEntry } from "@/lib/config/policy";
import { narrowState } from "@/lib/engine/narrow";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { QUEUE_RULE_IDS } from "@/lib/engine/rules/queue/registry";
import type { EngineState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import type { Db } from "@/lib/store/database";
import type { Narrowing } from "@/lib/store/history/decoder";
import type { Recorded } from "@/lib/store/history/format";
import { type History, storedHistory } from "./history";
import { type IncidentOutcome, incidentOutcome } from "./outcome";
import { NO_POLLS, HistoryError, type Span } from "./span";
import { inputsOf } from "./stepping";

export interface Question {
  queue: Pick<QueueView, "cluster" | "vhost" | "name" | "deadLettersTo" | "deadLettersFrom">;
  span: Span;
  /** It goes at the end of `queues`. With none, the answer is what the running config gives. */
  entry: QueueEntry | null;
}

/** The span is that of the first and last poll. */
export interface WhatIf extends Span {
  /** One for each alert on the queue, since how alerts group depends on queues that are left out. */
  fired: IncidentOutcome[];
}

interface Found extends Span {
  incidents: IncidentOutcome[];
}

/** Ticks before the span bring the state up to date, under the config that was running. */
function stepThrough(stretch: Iterable<Recorded>, state: EngineState, history: History, policy: Policy, found: Found): void {
  const [running, tried] = [inputsOf(history.policy), inputsOf(policy)];
  for (const { snapshot, now, unsettled = false } of stretch) {
    const hasBegun = now >= history.from;
    const { events } = step(state, snapshot, hasBegun ? tried : running, now, { unsettled });
    if (!hasBegun) continue;
    for (const { kind, incident } of events) if (kind === "ended") found.incidents.push(incidentOutcome(incident));
    found.from = Math.min(found.from, now);
    found.to = Math.max(found.to, now);
  }
}

/** The queues whose history it takes to judge one. */
export const queuesFor = ({ vhost, name, deadLettersTo, deadLettersFrom }: Question["queue"]): QueueId[] => [
  { vhost, name },
  ...deadLettersTo,
  ...deadLettersFrom,
];

/** `catalogues` may be handed from one call to the next for as long as `queuesFor` gives the same. */
export async function whatIf(db: Db, { queue, span, entry }: Question, catalogues?: Narrowing["catalogues"]): Promise<WhatIf> {
  const { cluster, vhost, name } = queue;
  const only = queuesFor(queue);
  const history = await storedHistory(db, span, cluster, { only, withoutCluster: true, catalogues });
  const policy = entry ? { ...history.policy, queues: [...history.policy.queues, entry] } : history.policy;
  const found: Found = { from: Infinity, to: 0, incidents: [] };
  for await (const { state, stretches } of history.byCluster) {
    narrowState(state, only);
    for await (const stretch of stretches) stepThrough(stretch, state, history, policy, found);
    found.incidents.push(...state.alertState.incidents.map(incidentOutcome));
  }
  const { from, to, incidents } = found;
  if (from > to) throw new HistoryError(NO_POLLS);
  const fired = incidents.flatMap((incident) =>
    incident.alerts
      .filter(({ rule, subject }) => QUEUE_RULE_IDS.has(rule) && subject.vhost === vhost && subject.name === name)
      .filter(({ endedAt }) => (endedAt ?? to) >= from)
      .map((alert) => {
        const { rule, severity, title, firedAt, endedAt } = alert;
        return { ...incident, id: `${rule} ${firedAt}`, severity, title, openedAt: firedAt, endedAt, alerts: [alert] };
      }),
  );
  return { from, to, fired: fired.sort((a, b) => a.openedAt - b.openedAt) };
}

/** What a thread sends back. An error loses its class on the way, so a `HistoryError` comes as its message. */
export type Reply = { answer: WhatIf } | { refusal: string } | { failure: Error };
