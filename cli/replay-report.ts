import { type Change, type Difference, itemOf } from "@/lib/replay/compare";
import type { Outcome } from "@/lib/replay/outcome";
import { type Span, clockTime } from "@/lib/replay/span";
import { incidentDetail, messageDetail, tally } from "@/lib/replay/wording";
import { duration, plural } from "@/lib/text/quantities";
import { code, markdownTable } from "./markdown";
import { columns, indented, printable } from "./terminal";

export interface ReplayReport extends Span {
  polls: number;
  /** What the two configs are called. */
  config: string;
  against: string;
  changes: Difference;
  before: Outcome;
  after: Outcome;
}

const HEAD = ["Change", "When (UTC)", "Severity", "What", "Detail"];

function rowsOf<Item extends { severity: string; title: string }>(
  changes: Change<Item>[],
  when: (item: Item) => number,
  detail: (change: Change<Item>) => string,
): string[][] {
  return changes.map((change) => {
    const item = itemOf(change);
    return [change.change, clockTime(when(item)), item.severity, item.title, detail(change)];
  });
}

const sections = ({ before, after, changes: { incidents, messages } }: ReplayReport) => [
  {
    name: "Incidents",
    summary: tally(before.incidents.length, after.incidents.length, incidents),
    rows: rowsOf(incidents, ({ openedAt }) => openedAt, incidentDetail),
  },
  {
    name: "Messages",
    summary: tally(before.messages.length, after.messages.length, messages),
    rows: rowsOf(messages, ({ at }) => at, messageDetail),
  },
];

const extent = ({ from, to, polls }: ReplayReport): string =>
  `${duration((to - from) / 1000)} of history (${plural(polls, "poll")}), ${clockTime(from)} to ${clockTime(to)} UTC`;

function table(report: ReplayReport): string[] {
  const parts = sections(report).flatMap(({ name, summary, rows }) => [
    "",
    `${name}: ${summary}`,
    ...(rows.length > 0 ? indented(columns([HEAD, ...rows])) : []),
  ]);
  return [printable(`${report.config} against ${report.against}, on ${extent(report)}`), ...parts];
}

function markdown(report: ReplayReport): string[] {
  const parts = sections(report).flatMap(({ name, summary, rows }) => {
    const cells = rows.map((row) => row.map((cell, column) => (column < 3 ? cell : code(cell))));
    return ["", `**${name}:** ${summary}`, ...markdownTable(HEAD, cells)];
  });
  return [
    "### What this config would have done",
    "",
    `${code(report.config)} against ${code(report.against)}, on ${extent(report)}.`,
    ...parts,
  ];
}

export const REPORT_FORMATS = { table, markdown, json: (report: ReplayReport): string[] => [JSON.stringify(report, null, 2)] };
