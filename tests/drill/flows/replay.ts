import type { Alert } from "@/lib/engine/incidents/incident";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { defaultPolicy } from "@/tests/drill/replay";
import type { FlowRecording } from "./record";

/** One queue at one poll. */
export interface Moment {
  seconds: number;
  /** Missing once it is gone. */
  view: QueueView | undefined;
  /** Those of its incidents that were open, or ended at this poll. The first speaks for the incident. */
  alerts: Alert[];
  truth: FlowRecording["ticks"][number]["truth"][string];
}

/** Feeds a recording through the engine with no config, and gives each queue's moments. */
export function replayFlows({ ticks, startedAt }: FlowRecording): Map<string, Moment[]> {
  const inputs = { policy: defaultPolicy(), silences: [], acknowledgements: [] };
  const state = newState(ticks[0]!.snapshot.cluster);
  const views = new Map<string, QueueView | undefined>();
  const moments = new Map<string, Moment[]>();
  for (const { now, snapshot, truth } of ticks) {
    const tick = step(state, snapshot, inputs, now);
    for (const view of tick.queues) views.set(view.name, structuredClone(view));
    for (const { name } of tick.gone) views.set(name, undefined);
    const incidents = new Set([...tick.incidents, ...tick.events.map(({ incident }) => incident)]);
    const all = structuredClone([...incidents].flatMap(({ alerts }) => alerts));
    // A publisher or the cluster has alerts and no view.
    for (const { subject } of all) if (!views.has(subject.name)) views.set(subject.name, undefined);
    for (const [name, view] of views) {
      const alerts = all.filter(({ subject }) => subject.name === name);
      moments.set(name, [
        ...(moments.get(name) ?? []),
        { seconds: Math.round((now - startedAt) / 1000), view, alerts, truth: truth[name]! },
      ]);
    }
  }
  return moments;
}
