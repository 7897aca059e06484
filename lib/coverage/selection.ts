import { globProblem, matcher } from "@/lib/config/glob";
import { suggest } from "@/lib/config/suggest";
import { HistoryError } from "@/lib/replay/span";
import type { Db } from "@/lib/store/db";
import type { QueueRef } from "@/lib/store/rows/ids";

export interface Selection {
  /** A name or a glob. Left out, every queue that is being worked. */
  queue?: string;
  cluster?: string;
  vhost?: string;
  team?: string;
}

/** The most that a page or a report plays. The command has no limit. */
export const MOST_SURVEYED = 500;

/** Busiest first. */
export async function selectQueues(db: Db, { queue, cluster, vhost, team }: Selection): Promise<QueueRef[]> {
  const columns = ["cluster", "vhost", "name", "team", "role", "consumers", "in_per_second"] as const;
  const all = await db
    .selectFrom("queues")
    .select(columns)
    .orderBy("in_per_second", (order) => order.desc().nullsLast())
    .orderBy("name")
    .execute();
  let rows = all;
  for (const [key, value] of [
    ["cluster", cluster],
    ["vhost", vhost],
    ["team", team],
  ] as const) {
    if (value === undefined) continue;
    const known = [...new Set(rows.flatMap((row) => row[key] ?? []))];
    if (!known.includes(value)) throw new HistoryError(`Thump sees no queue of the ${key} ${value}; ${suggest(value, known)}`);
    rows = rows.filter((row) => row[key] === value);
  }
  const named = rows.filter(({ name }) => name === queue);
  if (named.length > 0) return named;
  const problem = globProblem(queue ?? "*");
  if (problem) throw new HistoryError(`The name ${problem}.`);
  const matches = matcher([queue ?? "*"]);
  const worked = rows.filter(
    ({ name, role, consumers, in_per_second }) => matches(name) && (role === "polled" || (role === "work" && (consumers || in_per_second))),
  );
  if (queue === undefined || rows.some(({ name }) => matches(name))) return worked;
  throw new HistoryError(`Thump sees no queue named ${queue}; ${suggest(queue, [...new Set(rows.map(({ name }) => name))])}`);
}
