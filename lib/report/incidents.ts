/** A week's incidents: how many, how soon they were taken up and over, and which rules keep firing. */
import { writeQuantity } from "@/lib/config/quantity";
import { ROUND_VALUES } from "@/lib/config/snippet";
import type { Alert, Incident, Subject } from "@/lib/engine/incidents/incident";
import { RULES } from "@/lib/engine/rules/registry";
import { entryFor } from "@/lib/replay/move";
import { addTo } from "@/lib/text/grouping";

export interface IncidentTally {
  total: number;
  critical: number;
  stillOpen: number;
  acknowledged: number;
  /** Medians. Null where none was acknowledged, or none recovered. */
  secondsToAcknowledge: number | null;
  secondsToRecover: number | null;
}

export function quantile(values: number[], share: number): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below === undefined || above === undefined ? null : below + (above - below) * (position % 1);
}

/** `acknowledgedAt` is by incident. */
export function tally(incidents: Incident[], acknowledgedAt: Map<string, number>): IncidentTally {
  const since = ({ openedAt }: Incident, at: number | undefined): number[] => (at === undefined ? [] : [(at - openedAt) / 1000]);
  const toAcknowledge = incidents.flatMap((incident) => since(incident, acknowledgedAt.get(incident.id)));
  const toRecover = incidents.flatMap((incident) => since(incident, incident.ended?.how === "recovered" ? incident.ended.at : undefined));
  return {
    total: incidents.length,
    critical: incidents.filter(({ severity }) => severity === "critical").length,
    stillOpen: incidents.filter(({ ended }) => !ended).length,
    acknowledged: toAcknowledge.length,
    secondsToAcknowledge: quantile(toAcknowledge, 0.5),
    secondsToRecover: quantile(toRecover, 0.5),
  };
}

export interface NoisyRule {
  rule: string;
  subject: Subject;
  times: number;
  /** A `for` under which `quiets` of them would not have fired. Null where most lasted, or needed somebody. */
  change: { forSeconds: number; quiets: number; yaml: string } | null;
}

const FEWEST_TIMES = 3;
const MOST_RULES = 5;
/** A longer `for` would hide real faults for too long. */
const LONGEST_FOR_SECONDS = 15 * 60;

function quietingChange({ rule, subject }: Alert, times: number, harmlessSeconds: number[]): NoisyRule["change"] {
  const brief = harmlessSeconds.filter((seconds) => seconds < LONGEST_FOR_SECONDS);
  const forSeconds = ROUND_VALUES.duration.find((seconds) => seconds > Math.max(...brief));
  if (!forSeconds || brief.length <= times / 2 || !RULES.find(({ id }) => id === rule)?.settings.for) return null;
  const isQueueRule = RULES.some(({ id, scope }) => id === rule && scope === "queue");
  const yaml = isQueueRule
    ? entryFor({ ...subject, vhost: subject.vhost ?? "/" }, { rule, setting: "for", value: forSeconds, unit: "duration" })
    : `rules:\n  ${rule}: { for: ${writeQuantity("duration", forSeconds)} }`;
  return { forSeconds, quiets: brief.length, yaml };
}

/** By the alert that led each incident, since symptoms go when their cause does. */
export function noisiest(incidents: Incident[], acknowledgedAt: Map<string, number>): NoisyRule[] {
  const byKey = new Map<string, { alert: Alert; harmlessSeconds: number[] }[]>();
  for (const {
    id,
    alerts: [alert],
  } of incidents) {
    const endedByItself = alert.ended?.how === "recovered" && !acknowledgedAt.has(id);
    addTo(byKey, alert.key, { alert, harmlessSeconds: alert.ended && endedByItself ? [(alert.ended.at - alert.since) / 1000] : [] });
  }
  return [...byKey.values()]
    .filter(({ length }) => length >= FEWEST_TIMES)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_RULES)
    .flatMap((all) =>
      all.slice(0, 1).map(({ alert }) => {
        const change = quietingChange(
          alert,
          all.length,
          all.flatMap(({ harmlessSeconds }) => harmlessSeconds),
        );
        return { rule: alert.rule, subject: alert.subject, times: all.length, change };
      }),
    );
}
