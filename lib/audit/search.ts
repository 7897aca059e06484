import type { Finding, Place, Report } from "./audit";

/** Keeps the places where `search` is in the name of the place, its vhost or a client, and of those at most `limit` a finding. */
export function searchReport(report: Report, search: string, limit?: number): Report {
  const wanted = search.trim().toLowerCase();
  const fits = ({ name, vhost, clients = [] }: Place): boolean =>
    [name, vhost, ...clients].some((text) => text?.toLowerCase().includes(wanted));
  const narrowed = (findings: Finding[]): Finding[] =>
    findings.flatMap((finding) => {
      const places = finding.places.filter(fits);
      return places.length > 0 ? [{ ...finding, total: places.length, places: places.slice(0, limit) }] : [];
    });
  return { ...report, findings: narrowed(report.findings), accepted: narrowed(report.accepted) };
}
