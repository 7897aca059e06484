/** Alerts as Alertmanager has them: labels say which alert it is, and annotations hold whatever may change. */
import type { Report, ReportedAlert } from "@/lib/engine/notify/message";
import { incidentPath } from "@/lib/text/links";
import { figureText } from "./card";
import { pageOf, silenceUrl } from "./links";

export type Pairs = Record<string, string>;

const filled = (pairs: Record<string, string | null | false>): Pairs =>
  Object.fromEntries(Object.entries(pairs).flatMap(([key, value]) => (value ? [[key, value]] : [])));

function labelsOf({ rule, severity, subject: { kind, cluster, vhost, name }, team }: ReportedAlert, formerCluster = cluster): Pairs {
  return filled({ alertname: rule, severity, cluster: formerCluster, vhost, ...(kind !== "cluster" && { [kind]: name }), team });
}

export interface LabelledAlert {
  labels: Pairs;
  annotations: Pairs;
  startsAt: string;
  generatorURL: string;
}

export function labelled(report: Report, alert: ReportedAlert, publicUrl: string): LabelledAlert {
  const { cause, title, summary, timeLeft, nextStep, figures } = alert.diagnosis;
  const annotations = filled({
    incident: report.incident,
    cause,
    title,
    summary,
    description: [`${title}.`, summary, timeLeft, nextStep].filter(Boolean).join(" "),
    time_left: timeLeft,
    next_step: nextStep,
    figures: figures.map((figure) => `${figure.label}: ${figureText(figure)}`).join("\n"),
    service: alert.services?.join(", ") ?? null,
    flapping: alert.flapping ? "true" : null,
    ended: alert.ended?.how ?? null,
    runbook_url: alert.runbook,
    incident_url: !report.notice && publicUrl + incidentPath(report.incident),
    silence_url: !report.notice && silenceUrl([alert], publicUrl),
  });
  return {
    labels: labelsOf(alert, report.formerCluster),
    annotations,
    startsAt: new Date(alert.firedAt).toISOString(),
    generatorURL: pageOf(report, alert, publicUrl),
  };
}
