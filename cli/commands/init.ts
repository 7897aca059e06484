import { existsSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { DEFAULT_FILES, configSource } from "@/alerts/config";
import { gatherEvidence } from "@/cli/gather-evidence";
import { draftConfig } from "@/cli/init/draft";
import { groupQueues } from "@/cli/init/groups";
import { pastsOf } from "@/cli/init/past";
import { isWatching } from "@/cli/is-watching";
import { NoStore, withLocalStore } from "@/cli/remote";
import { printable } from "@/cli/terminal";
import { loadWithoutReceivers } from "@/lib/config/load";
import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/database";
import { queueId } from "@/lib/store/rows/ids";
import { readClusters } from "@/lib/store/views/clusters";
import { readQueues } from "@/lib/store/views/queues";

type Polling = ReturnType<typeof loadWithoutReceivers>;

/** Keeps the generated config short enough to read. */
const MOST_ENTRIES = 20;

function warnOfHidden({ blindSpots }: ClusterView): void {
  for (const { hidesQueues, message, fix } of blindSpots) if (hidesQueues) console.error(printable(`${message} ${fix}`));
}

async function liveQueues(config: Polling): Promise<QueueView[]> {
  const seen = await Promise.all(config.clusters.map((cluster) => gatherEvidence(cluster, config, 0)));
  for (const { cluster } of seen) {
    if (cluster.problem) throw new Error(printable(`${cluster.problem.message} ${cluster.problem.fix}`));
    warnOfHidden(cluster);
  }
  return seen.flatMap(({ queues }) => queues);
}

/** Stored views know more than one poll's: roles that show only over time, and baselines. */
async function knownQueues(config: Polling, db: Db): Promise<QueueView[]> {
  const stored = (await Promise.all(config.clusters.map(({ name }) => readQueues(db, name)))).flat();
  if (await isWatching(db, config.clusters, 0)) {
    for (const { view } of await readClusters(db)) warnOfHidden(view);
    return stored;
  }
  const byId = new Map(stored.map((view) => [queueId(view), view]));
  return (await liveQueues(config)).map((view) => ({ ...(byId.get(queueId(view)) ?? view), queue: view.queue }));
}

async function draft(db: Db | null): Promise<string> {
  const source = configSource(process.env);
  // THUMP_CONFIG may name the file that is yet to be written.
  const config = loadWithoutReceivers({ ...source, file: source.file !== null && existsSync(source.file) ? source.file : null });
  const views = await (db ? knownQueues(config, db) : liveQueues(config));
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
    const text = await withLocalStore(draft).catch((error: unknown) => {
      if (error instanceof NoStore) return draft(null);
      throw error;
    });
    if (file === "-") return void process.stdout.write(text);
    writeFileSync(file, text, { flag: "wx" });
    console.log(`Wrote ${file}. Set your deadlines and teams in it, then run: thump check`);
  });
