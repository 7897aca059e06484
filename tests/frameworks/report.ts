import Table from "cli-table3";
import { CASES } from "./cases/all";
import { BREAKS } from "./cases/case";
import { critical, incidents } from "./cases/checks";
import type { Truth } from "./play";
import type { Score } from "./score";

const sinceBreak = (seconds: number) => `${Math.round(seconds - BREAKS)} s`;

function row({ title, alerts, misses }: Score): string[] {
  const first = [alerts, critical(alerts)].map(([alert]) => (alert ? sinceBreak(alert.seconds) : ""));
  return [title, misses.length > 0 ? "NO" : "yes", ...first, String(incidents(alerts))];
}

export function report({ brokerVersion, notes }: Truth, scores: Score[]): string {
  const table = new Table({
    head: ["Case", "Right", "First alert", "Critical", "Incidents"],
    style: { head: [], border: [], compact: true },
  });
  table.push(...scores.map(row));
  return [
    table.toString(),
    "Times count from when the faults began.",
    ...CASES.filter(({ title }) => !(title in notes)).map(({ title }) => `SKIPPED on this broker: ${title}`),
    ...scores.flatMap(({ title, misses }) => misses.map((miss) => `MISSED ${title}: ${miss}`)),
    `${scores.filter(({ misses }) => misses.length === 0).length} of ${scores.length} are right on RabbitMQ ${brokerVersion}.`,
  ].join("\n");
}

/** Every alert that was sent about the cases whose title holds `words`. */
export const transcript = (scores: Score[], words: string): string =>
  scores
    .filter(({ title, heard }) => title.includes(words) && heard.length > 0)
    .flatMap(({ title, heard }) => [
      title,
      ...heard.map(
        ({ seconds, firing, severity, rule, incident, text }) =>
          `  ${sinceBreak(seconds)} ${firing ? severity : "resolved"} ${rule} [${incident}] ${firing ? text : ""}`,
      ),
    ])
    .join("\n");
