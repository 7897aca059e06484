/** One threshold, moved for one queue. */
import { escapeGlob } from "@/lib/config/glob";
import type { QueueEntry, QueueMatch } from "@/lib/config/policy";
import { writeQuantity } from "@/lib/config/quantity";
import type { Unit } from "@/lib/config/setting";
import { matchText } from "@/lib/config/snippet";
import { suggest } from "@/lib/config/suggest";
import { quantity, quantityOrOff } from "@/lib/config/values";
import { QUEUE_RULES } from "@/lib/engine/rules/queue/registry";
import type { QueueRef } from "@/lib/store/rows/ids";
import { HistoryError } from "./span";

interface Move {
  rule: string;
  setting: string;
  /** Null is `off`. */
  value: number | null;
  unit: Unit;
}

const matchOf = ({ cluster, vhost, name }: QueueRef): QueueMatch => ({
  cluster: [escapeGlob(cluster)],
  vhost: [escapeGlob(vhost)],
  name: [escapeGlob(name)],
});

/** From text such as "oldest-age.critical" and "2m". */
export function readMove(threshold: string, typed: string): Move {
  const known = QUEUE_RULES.flatMap(({ id, settings }) => Object.entries(settings).map(([key, declared]) => ({ id, key, ...declared })));
  const names = known.map(({ id, key }) => `${id}.${key}`);
  const found = known[names.indexOf(threshold)];
  if (!found) throw new HistoryError(`There is no such threshold; ${suggest(threshold, names)}`);
  const { data, error } = (found.fallback === null ? quantityOrOff : quantity)(found.unit).safeParse(typed);
  if (error) throw new HistoryError(`The value ${error.issues[0]?.message}.`);
  return { rule: found.id, setting: found.key, value: data, unit: found.unit };
}

/** To go at the end of `queues`. */
export const entryFor = (queue: QueueRef, { rule, setting, value, unit }: Move): string =>
  [
    "queues:",
    `  - match: ${matchText(matchOf(queue))}`,
    "    rules:",
    `      ${rule}: { ${setting}: ${value === null ? "off" : writeQuantity(unit, value)} }`,
  ].join("\n");

const origin = { file: "what-if", line: 1 };

/** The same entry, as it would be loaded. */
export const loadedEntryFor = (queue: QueueRef, { rule, setting, value }: Move): QueueEntry => ({
  match: { value: matchOf(queue), origin },
  rules: { [rule]: { enabled: { value: true, origin }, settings: { [setting]: { value, origin } } } },
});
