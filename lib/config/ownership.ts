/** Whose word holds where the entries of two teams match one queue. */
import { addTo } from "@/lib/text/grouping";
import { literalLength } from "./glob";
import type { QueueEntry, QueueKey, QueueMatch } from "./policy";

/** An entry is for the team that it names. Failing that, one in an included file is for the only team that the file names. */
export function withOwners(entries: QueueEntry[], mainFile: string, fileOf: (index: number) => string): QueueEntry[] {
  const teamsByFile = new Map<string, string[]>();
  entries.forEach(({ team }, index) => team && addTo(teamsByFile, fileOf(index), team.value));
  const onlyTeams = new Map([...teamsByFile].map(([file, teams]) => [file, new Set(teams).size === 1 ? teams[0] : undefined]));
  return entries.map((entry, index) => {
    const file = fileOf(index);
    const team = entry.team?.value ?? (file === mainFile ? undefined : onlyTeams.get(file));
    return team === undefined ? entry : { ...entry, owner: { team, file } };
  });
}

/** More than a name can have characters. */
const LONGEST = 1024;

function spelledOut(globs: string[] = [], text: string): number {
  return globs.includes(text) ? LONGEST : Math.max(0, ...globs.map((glob) => literalLength(glob, text)));
}

/** How exactly an entry names a queue that it matches: by how much of the name it spells out, and then of the vhost and cluster. */
export function exactness({ match, scope }: QueueEntry, queue: QueueKey): number {
  const of = (key: keyof QueueMatch): number =>
    Math.max(spelledOut(match.value[key], queue[key]), spelledOut(scope?.value[key], queue[key]));
  return of("name") * 3 * LONGEST + of("vhost") + of("cluster");
}

export const areRivals = ({ owner: one }: QueueEntry, { owner: other }: QueueEntry): boolean =>
  one !== undefined && other !== undefined && one.team !== other.team && one.file !== other.file;

/** Of the entries that match a queue, another team's that names it more exactly than `entry` does. */
export const outrankedBy = (entry: QueueEntry, matching: QueueEntry[], queue: QueueKey): QueueEntry | undefined =>
  matching.find((other) => areRivals(entry, other) && exactness(other, queue) > exactness(entry, queue));
