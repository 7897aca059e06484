const BAR_WIDTH = 24;

/** On standard error: a bar that is rewritten in place on a terminal, and a line now and then in a CI log. */
export function progress(doing: string): { show(share: number): void; clear(): void } {
  const { isTTY } = process.stderr;
  let shownAt = performance.now();
  return {
    show(share) {
      if (performance.now() - shownAt < (isTTY ? 200 : 3000)) return;
      shownAt = performance.now();
      const bar = ` [${"#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH)}]\r`;
      process.stderr.write(`${doing}… ${String(Math.floor(share * 100)).padStart(isTTY ? 3 : 0)}%${isTTY ? bar : "\n"}`);
    },
    clear: () => void (isTTY && process.stderr.clearLine(0)),
  };
}
