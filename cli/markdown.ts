import { count } from "@/lib/text/quantities";
import { printable } from "./terminal";

/** Only a code span keeps a name from mentioning someone or turning into a link. */
export function code(text: string): string {
  const fence = "`".repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)));
  return `${fence} ${printable(text).replace(/\\(?=\\*\|)|\|/g, "\\$&")} ${fence}`;
}

/** A comment on GitHub holds 65,536 characters. */
const MOST_ROWS = 60;

/** With a blank line before it, and nothing at all for no rows. */
export function markdownTable(head: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const more = rows.length > MOST_ROWS ? ["", `… and ${count(rows.length - MOST_ROWS)} more.`] : [];
  return rows.length > 0 ? ["", line(head), line(head.map(() => "---")), ...rows.slice(0, MOST_ROWS).map(line), ...more] : [];
}
