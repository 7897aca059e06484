import type { Regression } from "@/lib/coverage/compare";
import { gapsByTeam } from "@/lib/coverage/gaps";
import { type QueueCoverage, describeOutcome, describeTraffic } from "@/lib/coverage/result";
import { clockTime } from "@/lib/replay/span";
import { addTo } from "@/lib/text/grouping";
import { list, plural } from "@/lib/text/quantities";
import { code, markdownTable } from "./markdown";
import { columns, indented, printable } from "./terminal";

export interface CoverageReport {
  /** What the configs are called. */
  config: string;
  against: string | null;
  queues: QueueCoverage[];
  /** Null unless two configs are compared. */
  regressions: Regression[] | null;
}

const teamName = (team: string | null): string => (team === null ? "No team" : `Team ${team}`);

function tally({ config, against, queues, regressions }: CoverageReport, quote: (text: string) => string): string {
  const played = queues.filter(({ notPlayed }) => !notPlayed);
  const skipped =
    queues.length > played.length
      ? ` Not played: ${quote(list(queues.filter(({ notPlayed }) => notPlayed).map(({ name }) => name)))}.`
      : "";
  const gaps = played.flatMap(({ faults }) => faults).filter(({ isGap }) => isGap);
  const asOf = played[0] ? ` as of ${clockTime(played[0].at)} UTC` : "";
  const found = regressions ? `${plural(regressions.length, "page")} lost or slowed by half` : plural(gaps.length, "gap");
  return `${quote(config)}${against === null ? "" : ` against ${quote(against)}`}, on ${plural(played.length, "queue")}${asOf}: ${found}.${skipped}`;
}

function queueLines({ cluster, vhost, name, team, traffic, notPlayed, faults }: QueueCoverage): string[] {
  const rows = faults.flatMap((fault) => [[fault.title, describeOutcome(fault)], ...(fault.fix ? [["", fault.fix]] : [])]);
  const about = [`${cluster}, vhost ${vhost}`, team && `team ${team}`, !notPlayed && describeTraffic(traffic)].filter(Boolean);
  return [`${name}  (${about.join("; ")})`, ...indented(notPlayed ? [notPlayed] : columns(rows)), ""];
}

function regressionLines(regressions: Regression[]): string[] {
  const byTeam = new Map<string | null, string[]>();
  for (const { team, text } of regressions) addTo(byTeam, team, text);
  return [...byTeam].flatMap(([team, texts]) => [
    `${team === null ? "Queues with no team lose" : `Team ${team} loses`}:`,
    ...indented(texts),
    "",
  ]);
}

const table = (report: CoverageReport): string[] =>
  [...(report.regressions ? regressionLines(report.regressions) : report.queues.flatMap(queueLines)), tally(report, String)].map(printable);

function markdown(report: CoverageReport): string[] {
  const { queues, regressions } = report;
  const heading = ["### Who would be paged", "", tally(report, code)];
  if (regressions)
    return [
      ...heading,
      ...markdownTable(
        ["Team", "Page", "Detail"],
        regressions.map(({ team, kind, text }) => [code(team ?? "none"), kind, code(text)]),
      ),
    ];
  const gaps = gapsByTeam(queues).flatMap(({ team, gaps }) =>
    gaps.map(({ title, queues, why, fixes: [fix] }) => [
      code(teamName(team)),
      title,
      code(list(queues.map(({ name }) => name))),
      code(why ?? ""),
      fix ? code(fix) : "",
    ]),
  );
  const faults = queues.flatMap(({ name, faults }) => faults.map((fault) => [code(name), fault.title, code(describeOutcome(fault))]));
  return [
    ...heading,
    ...markdownTable(["Team", "Gap", "Queues", "Why", "To mend it"], gaps),
    ...markdownTable(["Queue", "Fault", "Who hears"], faults),
  ];
}

export const COVERAGE_FORMATS = { table, markdown, json: (report: CoverageReport): string[] => [JSON.stringify(report, null, 2)] };
