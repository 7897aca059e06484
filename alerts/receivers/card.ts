/** A message in words, the same for every service. All of it is plain text, which each renderer must keep so. */
import { type Level, type Message, type Reason, type Report, highest } from "@/lib/engine/notify/message";
import { type Ending, type Subject, titleOf } from "@/lib/engine/incidents/incident";
import type { Diagnosis, Figure } from "@/lib/engine/rules/description";
import { kindOf, worstFirst } from "@/lib/engine/notify/storms";
import { groupBy } from "@/lib/text/grouping";
import { count, duration, list, plural } from "@/lib/text/quantities";
import { type Link, dashboardLink, incidentsLink, linksOf, linksToRead } from "./links";

const MOST_ITEMS = 12;
const LATE_SECONDS = 120;

export interface Card {
  tone: Level | "recovered";
  /** How loudly it asks for somebody: "info" for anything but news of trouble. */
  urgency: Level;
  headline: string;
  paragraphs: string[];
  figures: Figure[];
  /** The other alerts of an incident, or the incidents of a digest. */
  items: string[];
  /** The subject's full name, and where it is. */
  place: string;
  links: Link[];
}

const LEVELS: Record<Level, string> = { critical: "Critical", warning: "Warning", info: "For information" };
const ENDINGS: Record<Ending, string> = {
  recovered: "Recovered",
  deleted: "Closed, queue deleted",
  "switched-off": "Closed, rule switched off",
  expected: "Closed as expected",
};
const NOT_URGENT: Reason[] = ["acknowledged", "updated", "refresh"];

/** At most `most` UTF-16 units, and no half of a pair. */
export const clip = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;

/** A name may hold line breaks, and could pose as a line of the message with them. */
const oneLine = (text: string) => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");

export const figureText = ({ value, threshold }: Figure): string => (threshold ? `${value} (threshold ${threshold})` : value);

function placeOf({ kind, cluster, vhost, name }: Subject): string {
  return [kind !== "cluster" && `${kind} ${name}`, vhost !== null && `vhost ${vhost}`, `cluster ${cluster}`].filter(Boolean).join(" · ");
}

function statusOf({ reason, severity, ended, openedAt, acknowledgedBy, alerts }: Report, at: number): string {
  if (ended) return reason === "came-and-went" && ended.how === "recovered" ? "Fired and recovered" : ENDINGS[ended.how];
  const age = duration((at - openedAt) / 1000);
  const wordings: Partial<Record<Reason, string>> = {
    "already-so": "Already so when Thump connected",
    "severity-rose": `Now ${severity}`,
    unacknowledged: `${LEVELS[severity]}, unacknowledged after ${age}`,
    "silence-ended": `${LEVELS[severity]}, no longer silenced`,
    reminder: `Still ${severity} after ${age}`,
    acknowledged: `Acknowledged by ${acknowledgedBy}`,
  };
  if (reason === "updated" && alerts.every(({ recovering }) => recovering)) return "Recovering";
  return wordings[reason] ?? LEVELS[severity];
}

const adviceOf = ({ summary, timeLeft, nextStep }: Diagnosis) => [timeLeft ? `${summary} ${timeLeft}` : summary, `Next: ${nextStep}`];

const toneOf = ({ ended, severity }: Report): Card["tone"] => (!ended ? severity : ended.how === "recovered" ? "recovered" : "info");

const urgencyOf = ({ ended, reason, severity }: Report): Level => (ended || NOT_URGENT.includes(reason) ? "info" : severity);

export const andMore = (shown: string[], total: number): string[] =>
  total > shown.length ? [...shown, `and ${count(total - shown.length)} more`] : shown;

function incidentCard(report: Report, at: number, publicUrl: string): Card {
  const { ended, openedAt, acknowledgedBy, alerts, alertCount, notice } = report;
  const [{ diagnosis, subject, unknownBecause, flapping }, ...others] = alerts;
  const trouble = [
    report.note && `Note: ${report.note}`,
    ...adviceOf(diagnosis),
    unknownBecause && `Thump cannot tell whether this still holds: ${unknownBecause}`,
    flapping && "It is flapping, so it stays open until it has been clear for a while.",
    acknowledgedBy && report.reason !== "acknowledged" && `Acknowledged by ${acknowledgedBy}.`,
  ];
  const lasted = ended && !notice && `It was open for ${duration((ended.at - openedAt) / 1000)}.`;
  return {
    tone: toneOf(report),
    urgency: urgencyOf(report),
    headline: `${statusOf(report, at)}: ${titleOf(alerts[0])}`,
    paragraphs: (ended ? [lasted] : trouble).flatMap((text) => text || []),
    figures: ended ? [] : diagnosis.figures,
    items: andMore(others.slice(0, MOST_ITEMS).map(titleOf), alertCount - 1),
    place: notice ? "Thump" : placeOf(subject),
    links: linksOf(report, publicUrl),
  };
}

function groupOf({ ended, severity, reason }: Report): (typeof KINDS)[number] {
  if (ended) return ended.how === "recovered" ? "recovered" : "closed";
  return reason === "acknowledged" ? reason : severity;
}

/** Worst first. */
const KINDS = ["critical", "warning", "info", "acknowledged", "recovered", "closed"] as const;

/** Incidents of one kind that opened together hide each other, so the one that stands apart from them is listed first. */
const rarestFirst = (reports: Report[]): Report[] =>
  [...groupBy(reports, ({ severity, alerts, openedAt }) => `${kindOf(severity, alerts[0])} ${openedAt}`).values()]
    .sort((one, other) => one.length - other.length)
    .flatMap((alike) => alike.sort((one, other) => worstFirst(one.alerts, other.alerts)));

/** One page for many incidents: the worst in full, and a link to the rest. */
function stormCard(card: Card, report: Report, publicUrl: string): Card {
  const { others = [], alerts } = report;
  const [first, ...rest] = card.paragraphs;
  return {
    ...card,
    headline: `${plural(others.length + 1, "incident")}, ${report.severity}: ${titleOf(alerts[0])}, and ${count(others.length)} more like it`,
    paragraphs: [`${first} The latest: ${others[0]?.title}.`, ...rest],
    links: [incidentsLink(publicUrl), ...linksToRead(report, publicUrl)],
  };
}

function digestCard({ reports, at }: Message, publicUrl: string): Card {
  const groups = KINDS.map((kind) => ({ kind, members: reports.filter((report) => groupOf(report) === kind) }));
  const tally = groups.flatMap(({ kind, members }) => (members.length > 0 ? `${count(members.length)} ${kind}` : []));
  const listed = groups.flatMap(({ members }) => rarestFirst(members)).slice(0, MOST_ITEMS);
  const [worst = reports[0]] = listed;
  const clusters = [...new Set(reports.map(({ cluster }) => cluster).filter(Boolean))];
  const card = {
    tone: toneOf(worst),
    urgency: highest(reports.map(urgencyOf)),
    figures: [],
    place: clusters.length > 0 ? `cluster ${list(clusters)}` : "Thump",
    links: [dashboardLink(publicUrl)],
  };
  if (reports.every(({ reason }) => reason === "already-so")) {
    return {
      ...card,
      headline: `Thump connected and found ${plural(reports.length, "old problem")}`,
      paragraphs: ["They were so before Thump came and are not getting worse, so nobody is paged for them."],
      items: andMore(
        listed.map(({ alerts }) => titleOf(alerts[0])),
        reports.length,
      ),
    };
  }
  const { diagnosis } = worst.alerts[0];
  const isNews = !worst.ended && worst.reason !== "acknowledged";
  return {
    ...card,
    tone: isNews || worst.ended ? card.tone : "info",
    headline: `${plural(reports.length, "incident")}: ${tally.join(", ")}`,
    links: [...card.links, incidentsLink(publicUrl), ...(isNews ? linksToRead(worst, publicUrl) : [])],
    paragraphs: isNews ? adviceOf({ ...diagnosis, summary: `${titleOf(worst.alerts[0])}. ${diagnosis.summary}` }) : [],
    items: andMore(
      listed.map((report) => `${statusOf(report, at)}: ${titleOf(report.alerts[0])}`),
      reports.length,
    ),
  };
}

export function cardOf(message: Message, publicUrl: string): Card {
  const [report] = message.reports;
  const plain = message.reports.length > 1 ? digestCard(message, publicUrl) : incidentCard(report, message.at, publicUrl);
  const card = report.others ? stormCard(plain, report, publicUrl) : plain;
  const lateSeconds = (Date.now() - message.at) / 1000;
  if (lateSeconds >= LATE_SECONDS) card.paragraphs.push(`This message is ${duration(lateSeconds)} late.`);
  return {
    ...card,
    headline: oneLine(card.headline),
    paragraphs: card.paragraphs.map(oneLine),
    figures: card.figures.map((figure) => ({ label: oneLine(figure.label), value: oneLine(figureText(figure)) })),
    items: card.items.map(oneLine),
    place: oneLine(card.place),
  };
}
