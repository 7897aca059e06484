/** An explanation as lines for the terminal. */
import { columns, indented } from "@/cli/terminal";
import type { EffectiveSetting } from "@/lib/config/effective";
import type { Configured } from "@/lib/config/policy";
import { place } from "@/lib/config/problem";
import { writeQuantity } from "@/lib/config/quantity";
import { type BaselineView, baselineWords } from "@/lib/engine/views/baseline-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { VerdictView } from "@/lib/engine/views/verdict-view";
import { figureWords, originWords } from "@/lib/engine/views/verdict-words";
import { count, duration, plural, rate } from "@/lib/text/quantities";
import type { ExplainedRule, Explanation } from "./explanation";

function present({ ready, unacked, consumers, inPerSecond, outPerSecond }: QueueView): string {
  const figures = [
    ready !== null && `${count(ready)} ready`,
    unacked !== null && `${count(unacked)} unacked`,
    consumers !== null && plural(consumers, "consumer"),
    inPerSecond !== null && `${rate(inPerSecond)} in`,
    outPerSecond !== null && `${rate(outPerSecond)} out`,
  ];
  return figures.filter(Boolean).join(", ") || "unknown";
}

function settingRow({ key, unit, value, from, about }: EffectiveSetting): string[] {
  if (value === null) return from === "default" ? [key, "not set", about] : [key, "off", typeof from === "string" ? from : place(from)];
  return typeof from === "string" ? [key, figureWords(unit, value) ?? "", from] : [key, writeQuantity(unit, value), place(from)];
}

/** "Oldest message: 20 s, against a limit of 15 min (default)" */
function measureWords(quantity: string, verdict: VerdictView): string[] {
  const [value, limit] = [figureWords(verdict.unit, verdict.value), figureWords(verdict.unit, verdict.limit)];
  if (value === null && limit === null) return [];
  return [`${quantity}: ${value ?? "not known"}${limit === null ? "" : `, against a limit of ${limit} (${originWords(verdict)})`}`];
}

const verdictLines = (id: string, quantity: string, verdict: VerdictView | null): string[] =>
  verdict ? [`${id} (${verdict.state}): ${verdict.reason}`, ...indented(measureWords(quantity, verdict))] : [id];

function ruleLines({ id, quantity, verdict, severity, settings }: ExplainedRule): string[] {
  const rows = [...settings.map(settingRow), ...(severity ? [["severity", severity.value, place(severity.origin)]] : [])];
  return [
    ...verdictLines(id, quantity, verdict),
    ...indented(columns(rows.map(([key = "", value = "", from = ""]) => [key.padEnd(14), value.padEnd(8), from]))),
  ];
}

function baselineLines(baselines: BaselineView[]): string[] {
  const rows = baselines
    .map(baselineWords)
    .map(({ label, usual, limit, ceiling, from }) => [label, usual, limit ?? "", ceiling ?? "", from]);
  return columns([["", "usual", "limit", "ceiling", "learned from"], ...rows]);
}

/** Rules with the same audience share a line. */
function audienceRows(rules: ExplainedRule[]): string[][] {
  const groups = new Map<string, { row: string[]; ids: string[] }>();
  for (const { id, told } of rules) {
    for (const { severity, targets, silenced } of told) {
      const names = targets.map(({ receiver, afterSeconds }) =>
        afterSeconds === undefined ? receiver : `${receiver} after ${duration(afterSeconds)} unacknowledged`,
      );
      const row = [severity, `${[...new Set(names)].join(", ") || "nobody"}${silenced ? " (silenced now)" : ""}`];
      if (!groups.get(row.join())?.ids.push(id)) groups.set(row.join(), { row, ids: [id] });
    }
  }
  const all = [...groups.values()].sort((a, b) => String(a.row[0]).localeCompare(String(b.row[0])));
  return all.map(({ row, ids }) => [...row, all.filter((other) => other.row[0] === row[0]).length > 1 ? `for ${ids.join(", ")}` : ""]);
}

export function reportLines({ queue, view, rules, clusterRules, at, role, team, runbook, source, critical }: Explanation): string[] {
  const labels = Object.entries<Configured<string | boolean> | undefined>({ role, team, runbook, source, critical });
  const facts = [
    ...(view ? [[at === null ? "now" : "then", present(view), view.state]] : []),
    ...(view && !role ? [["role", view.role, view.roleReason]] : []),
    ...labels.flatMap(([key, label]) => (label ? [[key, String(label.value), place(label.origin)]] : [])),
  ];
  const troubled = clusterRules.filter(({ verdict }) => verdict.state !== "clear");
  const active = rules.filter(({ idleBecause }) => idleBecause === null);
  const idle = rules.flatMap(({ id, idleBecause, offAt }) =>
    idleBecause ? [[id, offAt ? `${idleBecause} at ${place(offAt)}` : idleBecause]] : [],
  );
  return [
    `${queue.name}: a ${queue.type} queue in vhost ${queue.vhost} of ${queue.cluster}`,
    ...indented(columns(facts)),
    ...["", ...active.flatMap(ruleLines)],
    ...(view?.baselines?.length ? ["", "What is usual here", ...indented(baselineLines(view.baselines))] : []),
    ...(idle.length > 0 ? ["", "Rules that do not run here", ...indented(columns(idle))] : []),
    ...(troubled.length > 0
      ? ["", "On its cluster", ...indented(troubled.flatMap((one) => verdictLines(one.id, one.quantity, one.verdict)))]
      : []),
    ...["", "Who would be told", ...indented(columns(audienceRows(active)))],
  ];
}
