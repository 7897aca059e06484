/** Finds the real queues that the files of two teams both match. */
import { addTo } from "@/lib/text/grouping";
import { list } from "@/lib/text/quantities";
import { areRivals, exactness, outrankedBy } from "./ownership";
import type { Policy, QueueEntry, QueueKey } from "./policy";
import { type ConfigProblem, place } from "./problem";
import { matchingEntries } from "./resolve";

export interface Overlap extends ConfigProblem {
  /** False where one team has only carved a queue out of another's range, or out of the main file's. */
  isMistake: boolean;
}

function overlapOf(entry: QueueEntry, matching: QueueEntry[], queue: QueueKey, mainFile: string | null) {
  const winner = outrankedBy(entry, matching, queue);
  const isGeneral = entry.owner?.file === mainFile;
  const named = ({ owner, match }: QueueEntry): string => `team ${owner?.team} (${place(match.origin)})`;
  // The main file's owner of last resort overlaps with everybody, by design.
  if (winner && isGeneral && Object.keys(entry.rules).length === 0) return null;
  if (winner)
    return {
      outcome: `${named(winner)} names more exactly, so it does not apply there`,
      isMistake: !isGeneral && exactness(entry, queue) === 0,
    };
  const equal = matching.slice(0, matching.indexOf(entry)).find((other) => areRivals(entry, other) && !outrankedBy(other, matching, queue));
  if (!equal) return null;
  return {
    outcome: `${named(equal)} names just as exactly, so it overrides that team; narrow one of them`,
    isMistake: equal.owner?.file !== mainFile,
  };
}

export function teamOverlaps(policy: Policy, queues: readonly QueueKey[], mainFile: string | null): Overlap[] {
  const groups = new Map<string, { entry: QueueEntry; name: string; outcome: string; isMistake: boolean }[]>();
  for (const queue of queues) {
    const matching = matchingEntries(policy, queue);
    for (const entry of matching) {
      const overlap = overlapOf(entry, matching, queue, mainFile);
      if (overlap) addTo(groups, place(entry.match.origin) + overlap.outcome, { entry, name: queue.name, ...overlap });
    }
  }
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ entry, outcome, isMistake }) => ({
      origin: entry.match.origin,
      message: `overlap: this entry of team ${entry.owner?.team} also matches ${list(group.map(({ name }) => name))}, which ${outcome}`,
      isMistake,
    })),
  );
}
