/** A pager holds pages, not incidents. A page covers the incidents of one subject, or those of one storm, at one severity. */
import { subjectKey } from "@/lib/engine/rules/subject";
import type { Subject } from "@/lib/engine/incidents/incident";
import { groupBy } from "@/lib/text/grouping";
import type { Level, Reason, Report } from "./message";
import type { Due } from "./reason";
import { MOST_AT_ONCE, isRecent, kindOf, worstFirst } from "./storms";
import { type View, record, reportOf } from "./view";

/** How many incidents of one kind get pages of their own in a minute. */
const MOST_SINGLES = 5;
/** A page that has not grown for this long may have been acknowledged, so new incidents open it again. */
const REOPEN_AFTER_MS = 300_000;

/** The page of a rule's storm, and of its alert on the whole cluster. */
export const rulePage = (severity: Level, rule: string): string => `${severity} rule ${rule}`;

export const subjectPage = (severity: Level, subject: Omit<Subject, "cluster">): string => `${severity} ${subjectKey(subject)}`;

const kindOfView = ({ severity, firing }: View): string => kindOf(severity, firing[0]);

/** Chooses a page for each incident that is new to the pager, or has a new severity. */
function choosePages(views: View[], due: Due[], now: number): Map<View, string> {
  const arrivals = due.map(({ view }) => view).filter(({ firing, entry, severity }) => firing.length > 0 && entry?.severity !== severity);
  const lately = views.filter(({ entry, severity }) => entry?.alone && entry.severity === severity && isRecent(entry.notifiedAt, now));
  const singles = groupBy(lately, kindOfView);
  const chosen = new Map<View, string>();
  for (const [kind, alike] of groupBy(arrivals, kindOfView)) {
    const isStorm = alike.length > MOST_AT_ONCE || alike.length + (singles.get(kind)?.length ?? 0) > MOST_SINGLES;
    for (const view of alike) {
      const { rule, subject } = view.firing[0] ?? view.incident.alerts[0];
      chosen.set(view, isStorm || subject.kind === "cluster" ? rulePage(view.severity, rule) : subjectPage(view.severity, subject));
    }
  }
  return chosen;
}

/** Why an open page that nothing has joined is sent again. "refresh" only brings a message that is still unsent up to date. */
function reasonForOpenPage(members: View[], changes: Due[]): Reason {
  if (members.length === 1) return changes[0]?.reason ?? "refresh";
  const reasons = changes.map(({ reason }) => reason);
  if (reasons.includes("acknowledged") && members.every(({ acknowledgement }) => acknowledgement)) return "acknowledged";
  return reasons.find((reason) => reason !== "acknowledged" && reason !== "updated") ?? "refresh";
}

/** Ends the page that this incident was on. If the incident goes on, that is no recovery, and its reason says so. */
function endOfPage(view: View, now: number): Report {
  const report = reportOf(view, view.firing.length > 0 ? "updated" : "ended", now);
  return { ...report, severity: view.entry?.severity ?? view.severity, ended: report.ended ?? { at: now, how: "recovered" } };
}

function reportsOfPage(before: View[], members: View[], changes: Due[], now: number): Report[] {
  const earlier = new Set(before);
  const joined = changes.find(({ view }) => !earlier.has(view));
  const opens = joined && members.every((view) => !earlier.has(view) || Math.abs(now - (view.entry?.notifiedAt ?? 0)) > REOPEN_AFTER_MS);
  const [worst, ...others] = members.toSorted((one, other) => worstFirst(one.firing, other.firing));
  const ends = before[0] && (opens || !worst) ? [endOfPage(before[0], now)] : [];
  if (!worst) return ends;
  const report = reportOf(worst, opens ? joined.reason : joined ? "updated" : reasonForOpenPage(members, changes), now);
  if (others.length === 0) return [...ends, report];
  const newestFirst = others.sort((one, other) => other.incident.openedAt - one.incident.openedAt);
  const titleOf = ({ firing, incident }: View) => (firing[0] ?? incident.alerts[0]).diagnosis.title;
  return [...ends, { ...report, others: newestFirst.map((view) => ({ incident: view.incident.id, title: titleOf(view) })) }];
}

/** A report for each page that opens, changes or ends. */
export function reportsForPager(views: View[], due: Due[], now: number): Report[] {
  if (due.length === 0) return [];
  const chosen = choosePages(views, due, now);
  const pageOf = (view: View) => (view.firing.length > 0 ? (chosen.get(view) ?? view.entry?.page) : undefined);
  const [before, members] = [groupBy(views, ({ entry }) => entry?.page), groupBy(views, pageOf)];
  const changes = groupBy(due, ({ view }) => pageOf(view));
  const touched = new Set([...changes.keys(), ...due.map(({ view }) => view.entry?.page)].filter((page) => page !== undefined));
  const reports = [...touched].flatMap((page) =>
    reportsOfPage(before.get(page) ?? [], members.get(page) ?? [], changes.get(page) ?? [], now).map(({ was, ...report }) => ({
      ...report,
      page,
    })),
  );
  for (const { view, reason } of due) {
    const page = pageOf(view);
    record(view, reason, members.get(page)?.length === 1, now, page);
  }
  return reports;
}
