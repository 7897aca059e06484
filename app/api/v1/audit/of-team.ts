import type { Finding, Place, Report } from "@/lib/audit/audit";
import { queuePlaces } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/db";

/** The findings on a team's queues. Clients, policies and clusters belong to no team. */
export async function ofTeam(db: Db, report: Report, team: string): Promise<Report> {
  const keyOf = ({ cluster, vhost, name }: Pick<Place, "cluster" | "vhost" | "name">): string => JSON.stringify([cluster, vhost, name]);
  const queues = (await queuePlaces(db)).filter((queue) => queue.team === team);
  const own = new Set(queues.map(keyOf));
  const narrowed = (findings: Finding[]): Finding[] =>
    findings.map((finding) => ({ ...finding, places: finding.places.filter((place) => place.kind === "queue" && own.has(keyOf(place))) }));
  const clusters = report.clusters.map((one) => ({ ...one, queues: queues.filter(({ cluster }) => cluster === one.name).length }));
  return { ...report, clusters, findings: narrowed(report.findings), accepted: narrowed(report.accepted) };
}
