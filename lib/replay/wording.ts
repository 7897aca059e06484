/** Describes a difference for the terminal, a pull request and the queue page alike. */
import { alertKey } from "@/lib/engine/incidents/incident";
import { count, duration, list } from "@/lib/text/quantities";
import { type Change, itemOf } from "./compare";
import type { AlertOutcome, IncidentOutcome, MessageOutcome } from "./outcome";

const timeDifference = (before: number, after: number): string =>
  `${duration(Math.abs(after - before) / 1000)} ${after < before ? "earlier" : "later"}`;

const rulesOf = (alerts: AlertOutcome[]): string => list([...new Set(alerts.map(({ rule }) => rule))]);

const lasting = ({ openedAt, endedAt }: IncidentOutcome): string =>
  endedAt === null ? "still open" : `for ${duration((endedAt - openedAt) / 1000)}`;

function alertChanges(before: IncidentOutcome, after: IncidentOutcome): string[] {
  const keyOf = ({ rule, subject }: AlertOutcome): string => alertKey(rule, subject);
  const [earlier, later] = [before, after].map(({ alerts }) => new Map(alerts.map((alert) => [keyOf(alert), alert])));
  const [gained, lost] = [
    after.alerts.filter((alert) => !earlier?.has(keyOf(alert))),
    before.alerts.filter((alert) => !later?.has(keyOf(alert))),
  ];
  const retuned = after.alerts.flatMap((alert) => {
    const was = earlier?.get(keyOf(alert));
    if (!was || before.openedAt !== after.openedAt) return [];
    if (was.firedAt !== alert.firedAt) return `${alert.rule} fires ${timeDifference(was.firedAt, alert.firedAt)}`;
    return was.endedAt === alert.endedAt || before.endedAt !== after.endedAt ? [] : `${alert.rule} ends at another time`;
  });
  return [
    ...(gained.length > 0 ? [`gains ${rulesOf(gained)}`] : []),
    ...(lost.length > 0 ? [`loses ${rulesOf(lost)}`] : []),
    ...new Set(retuned),
  ];
}

export function incidentDetail(change: Change<IncidentOutcome>): string {
  const { before, after } = change;
  if (!before || !after) return `${rulesOf(itemOf(change).alerts)}, ${lasting(itemOf(change))}`;
  const ending =
    before.endedAt === null || after.endedAt === null ? lasting(after) : `ends ${timeDifference(before.endedAt, after.endedAt)}`;
  const parts = [
    before.openedAt !== after.openedAt && `opens ${timeDifference(before.openedAt, after.openedAt)}`,
    before.endedAt !== after.endedAt && ending,
    before.severity !== after.severity && `was ${before.severity}`,
    before.quiet !== after.quiet && (after.quiet ? "pages nobody" : "now pages"),
    ...alertChanges(before, after).slice(0, 4),
  ];
  return parts.filter(Boolean).join(", ") || "an alert has another severity";
}

export function messageDetail(change: Change<MessageOutcome>): string {
  const { before, after } = change;
  const { receiver, reason, incidents } = itemOf(change);
  const parts = [
    `to ${receiver}: ${reason}`,
    incidents.length > 1 && `a digest of ${count(incidents.length)}`,
    before && after && before.at !== after.at && timeDifference(before.at, after.at),
    before && after && before.severity !== after.severity && `was ${before.severity}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** "4 before, 3 after: 1 lost, 2 moved" */
export function tally(before: number, after: number, changes: Change<unknown>[]): string {
  const counts = ["added", "lost", "moved", "changed"].flatMap((kind) => {
    const { length } = changes.filter(({ change }) => change === kind);
    return length > 0 ? `${count(length)} ${kind}` : [];
  });
  return counts.length > 0 ? `${count(before)} before, ${count(after)} after: ${counts.join(", ")}` : `${count(after)}, no change`;
}
