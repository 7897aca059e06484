/** An incident on several queues of one service is headed by that service. */
import type { Alert, Incident } from "@/lib/engine/incidents/incident";
import { subjectKey } from "@/lib/engine/rules/subject";
import { count, list } from "@/lib/text/quantities";

function titleOf(service: string, queues: Alert[]): string {
  const areAll = (rule: string): boolean => queues.every((alert) => alert.rule === rule);
  if (areAll("no-consumers")) return `${service} has stopped consuming ${count(queues.length)} queues`;
  if (areAll("stuck-consumer")) return `${service} is stuck on ${count(queues.length)} queues`;
  return `${service} is in trouble on ${count(queues.length)} queues`;
}

/** Rewords the alert that speaks for the incident. The others keep their own words, for the teams that hear only of those. */
export function headByService({ alerts }: Incident): void {
  const [lead] = alerts;
  if (alerts.length < 2 || lead.ended || lead.subject.kind !== "queue") return;
  // Each queue's first alert is its likeliest cause.
  const firsts = new Map(alerts.toReversed().flatMap((alert) => (alert.ended ? [] : [[subjectKey(alert.subject), alert] as const])));
  for (const service of lead.services ?? []) {
    const queues = [...firsts.values()].filter(({ services }) => services?.includes(service));
    const { diagnosis } = lead;
    if (queues.length < 2 || diagnosis.figures.some(({ label }) => label === "Queues")) continue;
    const names = list(queues.map(({ subject }) => subject.name).sort(), 5);
    lead.diagnosis = {
      ...diagnosis,
      title: titleOf(service, queues),
      summary: `${diagnosis.title}. ${diagnosis.summary}`,
      figures: [{ label: "Queues", value: names }, ...diagnosis.figures],
    };
    return;
  }
}
