import type { AlertMatch } from "@/lib/config/delivery";
import { type Alert, type Incident, titleOf } from "@/lib/engine/incidents/incident";
import { alertMatches, placeMatches } from "./match";

const SHOWN = 20;

export interface QueuePlace {
  cluster: string;
  vhost: string;
  name: string;
  team: string | null;
  services?: string[];
}

export interface SilencePreview {
  /** Those firing now. */
  alerts: { total: number; items: (Pick<Alert, "rule" | "subject" | "severity"> & { incident: string; title: string })[] };
  /** Those whose alerts it would cover, should they fire. */
  queues: { total: number; items: QueuePlace[] };
}

const firstOf = <Item>(all: Item[]) => ({ total: all.length, items: all.slice(0, SHOWN) });

export function previewSilence(match: AlertMatch, incidents: readonly Incident[], queues: readonly QueuePlace[]): SilencePreview {
  const alerts = incidents.flatMap(({ id, alerts }) =>
    alerts
      .filter((alert) => !alert.ended && alertMatches(match, alert))
      .map(({ rule, subject, severity, diagnosis }) => ({ incident: id, rule, subject, severity, title: titleOf({ subject, diagnosis }) })),
  );
  return {
    alerts: firstOf(alerts),
    queues: firstOf(queues.filter((queue) => placeMatches(match, { kind: "queue", ...queue }, queue.team, queue.services))),
  };
}
