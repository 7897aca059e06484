import { count } from "@/lib/text/quantities";
import type { Origin } from "./policy";

/** Something wrong with the config. Its message holds no secret. */
export interface ConfigProblem {
  /** Null where it lies in no line of a file. */
  origin: Origin | null;
  message: string;
}

export const place = ({ file, line }: Origin): string => `${file}:${line}`;

const MOST_SHOWN = 200;

/** A line each, in the order of the files, as compilers print them. An aliased mistake is listed once. */
export function problemLines(problems: readonly ConfigProblem[]): string[] {
  const sorted = problems.toSorted(({ origin: a }, { origin: b }) =>
    a?.file === b?.file ? (a?.line ?? 0) - (b?.line ?? 0) : (a?.file ?? "").localeCompare(b?.file ?? ""),
  );
  const lines = [...new Set(sorted.map(({ origin, message }) => (origin ? `${place(origin)}: ${message}` : message)))];
  return lines.length > MOST_SHOWN ? [...lines.slice(0, MOST_SHOWN), `… and ${count(lines.length - MOST_SHOWN)} more`] : lines;
}

export class ConfigError extends Error {
  constructor(readonly problems: readonly ConfigProblem[]) {
    super(problemLines(problems).join("\n"));
  }
}
