import { existsSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { DEFAULT_FILES, configSource } from "@/alerts/config";
import { gatherEvidence } from "@/cli/gather-evidence";
import { draftConfig } from "@/cli/init/draft";
import { groupQueues } from "@/cli/init/groups";
import { pastsOf } from "@/cli/init/past";
import { NoStore, withLocalStore } from "@/cli/remote";
import { printable } from "@/cli/terminal";
import { loadWithoutReceivers } from "@/lib/config/load";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/database";
import { queueId } from "@/lib/store/rows/ids";
import { readQueues } from "@/lib/store/views/queues";

/** Keeps the generated config short enough to read. */
const MOST_ENTRIES = 20;

async function liveQueues(): Promise<QueueView[]> {
  const source = configSource(process.env);
  // THUMP_CONFIG may name the file that is yet to be written.
  const config = loadWithoutReceivers({ ...source, file: source.file !== null && existsSync(source.file) ? source.file : null });
  const seen = await Promise.all(config.clusters.map((cluster) => gatherEvidence(cluster, config, 0)));
  for (const {
    cluster: { problem, blindSpots },
  } of seen) {
    if (problem) throw new Error(printable(`${problem.message} ${problem.fix}`));
    for (const { hidesQueues, message, fix } of blindSpots) if (hidesQueues) console.error(printable(`${message} ${fix}`));
  }
  return seen.flatMap(({ queues }) => queues);
}

/** A running Thump's views know more than one poll's: roles that show only over time, and baselines. */
async function draft(live: QueueView[], db: Db | null): Promise<string> {
  const stored = new Map<number, QueueView>();
  for (const cluster of new Set(live.map((view) => view.cluster))) {
    for (const view of db ? await readQueues(db, cluster) : []) stored.set(queueId(view), view);
  }
  const views = live.map((view) => ({ ...(stored.get(queueId(view)) ?? view), queue: view.queue }));
  const groups = groupQueues(views).slice(0, MOST_ENTRIES);
  return draftConfig(views, groups, db ? await pastsOf(db, groups) : new Map());
}

export const command = new Command("init")
  .description("Write a short, commented thump.yaml from the live broker and any history")
  .argument("[file]", "Where to write it; - is standard output (default: THUMP_CONFIG or thump.yaml)")
  .action(async (named: string | undefined) => {
    const file = named ?? configSource(process.env).file ?? DEFAULT_FILES[0];
    if (file !== "-" && existsSync(file))
      throw new Error(`${file} already exists, and init never overwrites. Name another file, or - to print it.`);
    const live = await liveQueues();
    const text = await withLocalStore((db) => draft(live, db)).catch((error: unknown) => {
      if (error instanceof NoStore) return draft(live, null);
      throw error;
    });
    if (file === "-") return void process.stdout.write(text);
    writeFileSync(file, text, { flag: "wx" });
    console.log(`Wrote ${file}. Set your deadlines and teams in it, then run: thump check`);
  });
