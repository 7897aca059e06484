import { Command, Option } from "commander";
import { configSource } from "@/alerts/config";
import { COVERAGE_FORMATS } from "@/cli/coverage-report";
import { progress } from "@/cli/progress";
import { type RemoteOptions, callApi, withLocalStore, withRemoteOptions } from "@/cli/remote";
import { loadPolicy } from "@/lib/config/load";
import type { Policy } from "@/lib/config/policy";
import { inPlaceOf } from "@/lib/config/resolve";
import { regressions } from "@/lib/coverage/compare";
import { coverage } from "@/lib/coverage/coverage";
import { type Present, readPresent } from "@/lib/coverage/present";
import type { QueueCoverage } from "@/lib/coverage/result";
import { type Selection, selectQueues } from "@/lib/coverage/selection";
import manifest from "@/package.json";

interface Options extends RemoteOptions, Omit<Selection, "queue"> {
  config?: string;
  against?: string;
  format: keyof typeof COVERAGE_FORMATS;
}

async function presentOf(selection: Selection, remote: RemoteOptions): Promise<Present> {
  if (!remote.url) return withLocalStore(async (db) => readPresent(db, await selectQueues(db, selection)));
  const query = new URLSearchParams(Object.entries(selection).filter(([, value]) => value !== undefined));
  const { version, present } = await callApi<{ version: string | null; present: Present }>(remote, `coverage/state?${query}`);
  if (version !== null && version !== manifest.version)
    throw new Error(`That Thump is ${version} and this is ${manifest.version}. Use the same version, since rules differ.`);
  return present;
}

/** Plays the same queues under each policy in turn. */
async function coverUnder(present: Present, policies: Policy[]): Promise<QueueCoverage[][]> {
  const total = policies.length * present.clusters.reduce((sum, { queues }) => sum + queues.length, 0);
  const { show, clear } = progress("Playing faults");
  const results: QueueCoverage[][] = [];
  let done = 0;
  for (const policy of policies) {
    const queues: QueueCoverage[] = [];
    for await (const queue of coverage({ ...present, policy })) {
      queues.push(queue);
      show(++done / total);
    }
    results.push(queues);
  }
  clear();
  return results;
}

function policyIn(file: string | undefined): { file: string; policy: Policy } {
  const source = configSource(process.env, file);
  if (source.file === null) throw new Error("There is no thump.yaml here to compare. Name the new config with --config.");
  return { file: source.file, policy: loadPolicy(source) };
}

export const command = withRemoteOptions(new Command("coverage"))
  .description("Play faults on the queues as they are now, and say who would hear and how soon. It sends nothing")
  .argument("[queue]", "A queue's name or a glob (default: every queue that is being worked)")
  .option("--cluster <name>", "Only this cluster")
  .option("--vhost <name>", "Only this virtual host")
  .option("--team <name>", "Only this team's queues")
  .option("--config <file>", "The config to try (default: the one that is running; with --against, THUMP_CONFIG or thump.yaml)")
  .option("--against <file>", "The config before a change. Exits 1 if the change loses a page or slows one by half")
  .addOption(new Option("--format <format>", "How to print it").choices(Object.keys(COVERAGE_FORMATS)).default("table"))
  .addOption(new Option("--json", "The same as --format json").implies({ format: "json" }))
  .action(async (queue: string | undefined, { cluster, vhost, team, config, against, format, ...remote }: Options) => {
    const tried = config !== undefined || against !== undefined ? policyIn(config) : null;
    const old = against === undefined ? null : policyIn(against);
    const present = await presentOf({ queue, cluster, vhost, team }, remote);
    const policy = tried ? inPlaceOf(present.policy, tried.policy) : present.policy;
    const oldPolicy = old && inPlaceOf(present.policy, old.policy);
    // A silence would hide a page from both sides, and with it the loss.
    const [queues = [], before = []] = await (oldPolicy
      ? coverUnder({ ...present, silences: [] }, [policy, oldPolicy])
      : coverUnder(present, [policy]));
    if (oldPolicy && queues.every(({ notPlayed }) => notPlayed)) throw new Error("No queue could be played, so nothing was compared.");
    const lost = oldPolicy && regressions(before, queues, oldPolicy, policy);
    const report = { config: tried?.file ?? "The running config", against: old?.file ?? null, queues, regressions: lost };
    console.log(COVERAGE_FORMATS[format](report).join("\n"));
    if (lost?.length) process.exitCode = 1;
  });
