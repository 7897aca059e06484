import { ENDINGS, type TimelineItem, type IncidentDetail } from "@/app/api/v1/incidents/[id]/detail";
import { titleOf } from "@/lib/engine/incidents/incident";
import { duration } from "@/lib/text/quantities";

/** Names and notes stay text in Markdown: no emphasis, link, tag, mention or new line. */
const plain = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|&~#@!$]|:(?=\/\/)/g, "\\$&");

const utc = (at: number): string => `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;

function rowOf({ at, text, detail, until }: TimelineItem): string {
  const what = until ? `${text}, until ${utc(until)}` : text;
  return `| ${utc(at)} | ${plain(detail ? `${what}. ${detail}` : what)} |`;
}

/** A start for the write-up, in Markdown. */
export function postmortemOf(
  { alerts, alertCount, cluster, severity, openedAt, ended, timeline, story }: IncidentDetail,
  url: string,
): string {
  const { summary, nextStep, figures } = story.diagnosis;
  return [
    `# ${plain(story.title)}`,
    "",
    `- Cluster: ${plain(cluster)}`,
    `- Severity: ${severity}`,
    `- Began: ${utc(Math.min(...alerts.map(({ since }) => since)))}`,
    `- Opened: ${utc(openedAt)}`,
    ended
      ? `- Ended: ${utc(ended.at)}, after ${duration(Math.round((ended.at - openedAt) / 1000))} (${ENDINGS[ended.how].toLowerCase()})`
      : "- Still open",
    `- In Thump: <${url}>`,
    "",
    "## Diagnosis",
    "",
    plain(summary),
    "",
    ...figures.map(({ label, value, threshold }) => `- ${plain(`${label}: ${value}${threshold ? ` (threshold ${threshold})` : ""}`)}`),
    `- Advice given: ${plain(nextStep)}`,
    "",
    alertCount > alerts.length ? `## The first ${alerts.length} alerts of ${alertCount}` : "## Alerts",
    "",
    ...alerts.map((alert) => `- ${alert.rule}: ${plain(titleOf(alert))}`),
    "",
    "## Timeline",
    "",
    "| Time | What happened |",
    "|---|---|",
    ...timeline.map(rowOf),
    "",
  ].join("\n");
}
