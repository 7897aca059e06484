/**
 * History and chart series are both written a row a tick, which is cheap, survives a crash and can be read at once.
 * Such a row has a line for each thing that changed: its column, a comma and the rest.
 * A tail of these rows is later sealed: regrouped by column and compressed.
 */

const SEAL_AT_TICKS = 720;
const SEAL_AT_BYTES = 4_000_000;

export const isDueForSealing = ({ ticks, bytes }: { ticks: number; bytes: number }): boolean =>
  ticks >= SEAL_AT_TICKS || bytes >= SEAL_AT_BYTES;

/** `rest` keeps its leading comma. */
export function forEachLine(lines: string, visit: (column: number, rest: string) => void): void {
  for (const line of lines.split("\n")) {
    const comma = line.indexOf(",");
    if (comma > 0) visit(Number(line.slice(0, comma)), line.slice(comma));
  }
}
