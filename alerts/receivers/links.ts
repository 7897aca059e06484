import type { Report, ReportedAlert } from "@/lib/engine/notify/message";
import { globsToSilence } from "@/lib/engine/notify/silence-match";
import { incidentPath, queuePath, silenceFormPath } from "@/lib/text/links";

/** The label is Thump's own text. The URL is percent-encoded. */
export interface Link {
  label: string;
  url: string;
}

export const dashboardLink = (publicUrl: string): Link => ({ label: "Dashboard", url: `${publicUrl}/` });

export const incidentsLink = (publicUrl: string): Link => ({ label: "Incidents", url: `${publicUrl}/incidents` });

/** An alert's own page: its queue's, or else its incident's. */
export function pageOf({ incident, notice }: Report, { subject }: ReportedAlert, publicUrl: string): string {
  if (notice) return dashboardLink(publicUrl).url;
  return publicUrl + (subject.kind === "queue" ? queuePath({ ...subject, vhost: subject.vhost ?? "/" }) : incidentPath(incident));
}

export const silenceUrl = (alerts: Report["alerts"], publicUrl: string): string => publicUrl + silenceFormPath(globsToSilence(alerts));

export function linksOf(report: Report, publicUrl: string): Link[] {
  if (report.notice) return [dashboardLink(publicUrl)];
  const [lead] = report.alerts;
  const open = !report.ended;
  const runbook = report.alerts.find((alert) => alert.runbook)?.runbook;
  return [
    lead.subject.kind === "queue" && report.ended?.how !== "deleted" && { label: "Queue", url: pageOf(report, lead, publicUrl) },
    { label: open && !report.acknowledgedBy ? "Acknowledge" : "Incident", url: publicUrl + incidentPath(report.incident) },
    open && runbook && URL.canParse(runbook) && { label: "Runbook", url: new URL(runbook).href },
    open && { label: "Silence", url: silenceUrl(report.alerts, publicUrl) },
  ].flatMap((link) => link || []);
}

/** For the incident that a digest describes. "Acknowledge" and "Silence" are left out, since they would seem to cover the others too. */
export const linksToRead = (report: Report, publicUrl: string): Link[] =>
  linksOf(report, publicUrl).filter(({ label }) => label === "Queue" || label === "Runbook");
