/** The wording of a verdict, which the command and the pages share. */
import type { Unit } from "@/lib/config/setting";
import { UNIT_WORDS } from "@/lib/text/quantities";
import type { VerdictView } from "./verdict-view";

/** Null where there is no such figure. */
export const figureWords = (unit: Unit, figure: number | null): string | null => (figure === null ? null : UNIT_WORDS[unit](figure));

export function originWords({ origin }: VerdictView): string {
  if (origin === "default") return origin;
  return "learnedFrom" in origin ? `learned from ${origin.learnedFrom}` : `${origin.file}:${origin.line}`;
}
