import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Worker, parentPort, workerData } from "node:worker_threads";
import { Command, Option } from "commander";
import { configSource } from "@/alerts/config";
import { type HistoryOptions, fetchExport, withHistoryOptions } from "@/cli/history-source";
import { progress } from "@/cli/progress";
import { withLocalStore } from "@/cli/remote";
import { REPORT_FORMATS } from "@/cli/replay-report";
import { loadPolicy } from "@/lib/config/load";
import type { Policy } from "@/lib/config/policy";
import { inPlaceOf } from "@/lib/config/resolve";
import { compare } from "@/lib/replay/compare";
import { narrowExport, readExport } from "@/lib/replay/export-file";
import { type History, storedHistory } from "@/lib/replay/history";
import { type Replayed, replay } from "@/lib/replay/replay";
import { type TypedSpan, lastWeek, readSpan } from "@/lib/replay/span";

interface Options extends HistoryOptions {
  config?: string;
  against?: string;
  format: keyof typeof REPORT_FORMATS;
}

/** Where the history is, in a form that another thread can open too. With no file, it is in the store. */
interface Source extends TypedSpan {
  cluster?: string;
  file?: { path: string; called: string };
}

async function withHistory<Result>(source: Source, use: (history: History) => Promise<Result>): Promise<Result> {
  const { file } = source;
  if (file) return use(narrowExport(await readExport(createReadStream(file.path), file.called), source));
  return withLocalStore(async (db) => use(await storedHistory(db, readSpan(source, lastWeek()), source.cluster)));
}

/** What comes over the network or through a pipe can be read only once, so it is first saved. */
async function sourceOf(path: string | undefined, options: Options): Promise<Source> {
  const { since, until, cluster, url } = options;
  if (!path && !url) return { since, until, cluster };
  if (path && !statSync(path, { throwIfNoEntry: false })?.isFIFO()) return { since, until, cluster, file: { path, called: path } };
  const folder = mkdtempSync(join(tmpdir(), "thump-replay-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true })).on("SIGINT", () => process.exit(130));
  const file = { path: join(folder, "history.gz"), called: path ?? "Thump's answer" };
  await pipeline(path ? createReadStream(path) : await fetchExport(options), createWriteStream(file.path));
  return path ? { since, until, cluster, file } : { file };
}

/** Room for the garbage of many ticks. In less, V8 takes what one tick holds for long-lived, and a replay takes half as long again. */
const LIMITS = { maxYoungGenerationSizeMb: 96 };

/** Each replay runs in a thread that loads this file. It posts the share done, and at last its result. */
function replayInThread(source: Source, { from, to }: History, policy: Policy, onProgress?: (share: number) => void): Promise<Replayed> {
  const fixed = { ...source, since: new Date(from).toISOString(), until: new Date(to).toISOString() };
  return new Promise((resolve, reject) => {
    new Worker(new URL(import.meta.url), { workerData: { replay: { source: fixed, policy } }, resourceLimits: LIMITS })
      .on("message", (news: number | Replayed) => (typeof news === "number" ? onProgress?.(news) : resolve(news)))
      .on("error", reject);
  });
}

const job = (workerData as { replay?: { source: Source; policy: Policy } } | null)?.replay;
if (job) {
  const post = (news: number | Replayed): void => parentPort?.postMessage(news);
  post(await withHistory(job.source, (history) => replay(history, job.policy, post)));
}

const withoutOrigins = (policy: Policy): string => JSON.stringify(policy, (key, value: unknown) => (key === "origin" ? undefined : value));

export const command = withHistoryOptions(new Command("replay"))
  .description("Try a config on stored history: list the incidents and messages that it would add, lose or move")
  .argument("[export]", "A file from thump export, in place of the store")
  .option("--config <file>", "The config to try (default: THUMP_CONFIG or thump.yaml)")
  .option("--against <file>", "The config to compare with (default: the one that was running)")
  .addOption(new Option("--format <format>", "How to print it").choices(Object.keys(REPORT_FORMATS)).default("table"))
  .addOption(new Option("--json", "The same as --format json").implies({ format: "json" }))
  .action(async (path: string | undefined, options: Options) => {
    const config = configSource(process.env, options.config);
    const tried = config.file === null ? null : loadPolicy(config);
    const old = options.against ? loadPolicy(configSource(process.env, options.against)) : null;
    const source = await sourceOf(path, options);
    const [{ from, to, polls, ...after }, { incidents, messages }] = await withHistory(source, (history) => {
      const asLoaded = (policy: Policy | null): Policy => (policy ? inPlaceOf(history.policy, policy) : history.policy);
      const { show, clear } = progress("Replaying");
      const replaying = replayInThread(source, history, asLoaded(tried), show).finally(clear);
      const same = withoutOrigins(asLoaded(old)) === withoutOrigins(asLoaded(tried));
      return Promise.all([replaying, same ? replaying : replayInThread(source, history, asLoaded(old))]);
    });
    const before = { incidents, messages };
    const names = { config: config.file ?? "the running config", against: options.against ?? "the running config" };
    console.log(REPORT_FORMATS[options.format]({ ...names, from, to, polls, changes: compare(before, after), before, after }).join("\n"));
  });
