import { createWriteStream, renameSync, rmSync, statSync } from "node:fs";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { type HistoryOptions, fetchExport, withHistoryOptions } from "@/cli/history-source";
import { withLocalStore } from "@/cli/remote";
import { writeExport } from "@/lib/replay/export-file";
import { storedHistory } from "@/lib/replay/history";
import { lastWeek, readSpan } from "@/lib/replay/span";
import { size } from "@/lib/text/quantities";

/** A failure halfway leaves the last export as it was. */
async function save(bytes: Readable, file: string): Promise<void> {
  if (file === "-") return pipeline(bytes, process.stdout);
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${file} is not a file. For standard output, give -.`);
  const partial = `${file}.${process.pid}.part`;
  try {
    await pipeline(bytes, createWriteStream(partial));
    renameSync(partial, file);
  } catch (error) {
    rmSync(partial, { force: true });
    throw new Error(`Could not write ${file}: ${(error as Error).message}`);
  }
  console.error(`Wrote ${file} (${size(statSync(file).size)}). Try a config on it with: thump replay ${file} --config thump.yaml`);
}

export const command = withHistoryOptions(new Command("export"))
  .description("Write a span of history, with the baselines as of its start, to a file that replay takes")
  .argument("[file]", "Where to write it; - is standard output", "thump-history.gz")
  .action(async (file: string, options: HistoryOptions) => {
    const span = readSpan(options, lastWeek());
    if (options.url) await save(await fetchExport(options), file);
    else await withLocalStore(async (db) => save(writeExport(await storedHistory(db, span, options.cluster)), file));
  });
