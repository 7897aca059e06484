import { Command, Option } from "commander";
import { configSource } from "@/alerts/config";
import { type Explanation, explain } from "@/cli/explain/explanation";
import { recallAt, recallNow } from "@/cli/explain/recall";
import { reportLines } from "@/cli/explain/report";
import { NoStore, withLocalStore } from "@/cli/remote";
import { printLines } from "@/cli/terminal";
import { loadWithoutSecrets } from "@/lib/config/load";
import { QUEUE_TYPES } from "@/lib/config/policy";
import { inPlaceOf } from "@/lib/config/resolve";
import { suggest } from "@/lib/config/suggest";
import { HistoryError, NO_POLLS, clockTime, readMoment } from "@/lib/replay/span";
import { currentSilences } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/database";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { isTicking, readWorker } from "@/lib/store/worker/status";
import { duration } from "@/lib/text/quantities";

interface Options {
  cluster?: string;
  vhost?: string;
  type: string;
  at?: string;
  config?: string;
  json?: true;
}

interface Answer {
  explanation: Explanation;
  notes: unknown[];
}

async function explainNow(name: string, options: Options): Promise<Answer> {
  const source = configSource(process.env, options.config);
  const loaded = loadWithoutSecrets(source);
  const now = Date.now();
  const known = await withLocalStore(async (db) => ({
    ...(await recallNow(db, { ...options, name })),
    running: await readLoadedConfig(db),
    ticking: isTicking(await readWorker(db), now),
    silences: await currentSilences(db, now),
  })).catch((error: unknown) => {
    if (!(error instanceof NoStore)) throw error;
  });
  const { view = null, cluster: clusterView = null, running, silences = [] } = known ?? {};
  const policy = !running ? loaded.policy : source.file === null ? running.policy : inPlaceOf(running.policy, loaded.policy);
  const clusters = policy.clusters.map((cluster) => cluster.name);
  const cluster = view?.cluster ?? options.cluster ?? clusters[0] ?? "";
  if (!view && !clusters.includes(cluster)) throw new Error(`The config has no cluster named ${cluster}; ${suggest(cluster, clusters)}`);
  const queue = { cluster, vhost: view?.vhost ?? options.vhost ?? "/", name, type: view?.queue.type ?? options.type };

  const meant = known?.meant === undefined || known.meant === name ? "" : ` Did you mean "${known.meant}"?`;
  const differs = running && source.file !== null && running.hash !== loaded.hash;
  const notes = [
    !view && `Thump has not seen this queue${known ? "" : " (it has no store here)"}, so this is only what the config says.${meant}`,
    view && !known?.ticking && `The worker is not running: present values are from ${duration((now - view.at) / 1000)} ago.`,
    differs && `${source.file} differs from the config that Thump last loaded.${view ? " The verdicts are under that one." : ""}`,
  ];
  return { explanation: explain({ policy, queue, view, cluster: clusterView, silences, at: null }), notes };
}

async function explainAt(db: Db, name: string, at: number, options: Options): Promise<Answer> {
  const running = (await readLoadedConfig(db))?.policy;
  if (!running) throw new HistoryError(NO_POLLS);
  const other = options.config === undefined ? undefined : loadWithoutSecrets(configSource(process.env, options.config)).policy;
  const { view, cluster, policy, knowsPolicy } = await recallAt(db, { ...options, name }, at, running, other && inPlaceOf(running, other));
  const queue = { cluster: view.cluster, vhost: view.vhost, name, type: view.queue.type };
  const notes = [
    `As of the poll at ${clockTime(cluster.at)} UTC${other ? `, had ${options.config} been running` : ""}.`,
    !knowsPolicy && "The history does not say which config was running then, so this is under today's.",
  ];
  return { explanation: explain({ policy, queue, view, cluster, silences: await currentSilences(db, cluster.at), at: cluster.at }), notes };
}

export const command = new Command("explain")
  .description("Show why each rule is or is not firing on a queue, its thresholds and who would be told")
  .argument("<queue>", "The queue's name")
  .option("--cluster <name>", "Its cluster, where the name is not enough")
  .option("--vhost <name>", "Its vhost, where the name is not enough")
  .addOption(new Option("--type <type>", "Its type, if Thump has not seen it").choices(QUEUE_TYPES).default("classic"))
  .option("--at <when>", "A past moment: a duration back, such as 90m, or a time")
  .option("--config <file>", "The config file (default: THUMP_CONFIG, thump.yaml or the one that is running)")
  .option("--json", "Print JSON")
  .action(async (name: string, options: Options) => {
    const now = Date.now();
    const at = options.at === undefined ? null : readMoment("--at", options.at, now);
    if (at !== null && at > now)
      throw new HistoryError(`--at is ${clockTime(at)} UTC, which is still to come. A time with no zone is UTC.`);
    const answer = await (at === null ? explainNow(name, options) : withLocalStore((db) => explainAt(db, name, at, options)));
    const notes = answer.notes.filter((note) => typeof note === "string");
    if (options.json) console.log(JSON.stringify({ ...answer.explanation, notes }, null, 2));
    else printLines([...notes, ...(notes.length > 0 ? [""] : []), ...reportLines(answer.explanation)]);
  });
