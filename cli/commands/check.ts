import { Command } from "commander";
import { configSource } from "@/alerts/config";
import { printLines, printable } from "@/cli/terminal";
import { inheritedContradictions } from "@/lib/config/inherited";
import { inspectConfig, loadWithoutReceivers } from "@/lib/config/load";
import type { Policy } from "@/lib/config/policy";
import { problemLines } from "@/lib/config/problem";
import { count, plural } from "@/lib/text/quantities";

function summary(files: string[], policy: Policy | undefined): string {
  const what = files.length > 1 ? `${files[0]} and ${plural(files.length - 1, "more file")} are` : `${files[0]} is`;
  if (!policy) return `${what} fine.`;
  const entries = `${count(policy.queues.length)} queue ${policy.queues.length === 1 ? "entry" : "entries"}`;
  const { clusters, receivers, routes } = policy;
  const counts = [plural(clusters.length, "cluster"), entries, plural(receivers.length, "receiver"), plural(routes.length, "route")];
  return `${what} fine: ${counts.join(", ")}.`;
}

export const command = new Command("check")
  .description("Check the config, with no broker and no secrets. Exits 0 if it is fine and 1 if not")
  .argument("[file]", "The config file (default: THUMP_CONFIG or thump.yaml)")
  .option("--live", "Also ask each broker: what Thump cannot see there, and which patterns match nothing")
  .action(async (file: string | undefined, { live }: { live?: true }) => {
    const source = configSource(process.env, file);
    // In CI, a check that found no file must not pass.
    if (source.file === null && !live)
      throw new Error("There is no thump.yaml here. Name the file to check, or write one with thump init.");
    const { problems, missing, unknownOwners, files, emptyFiles, config } = inspectConfig(source);
    const canAsk = live && problems.length === 0;
    problems.push(...unknownOwners);
    if (config) problems.push(...inheritedContradictions(config.policy, source.vocabulary.rules));

    if (canAsk) {
      const { checkLive } = await import("@/cli/check-live");
      const report = await checkLive(loadWithoutReceivers(source), source.file);
      printLines([...report.lines, ""]);
      problems.push(...report.problems);
      if (report.blind) process.exitCode = 1;
    }

    if (problems.length > 0) {
      console.error(problemLines(problems).map(printable).join("\n"));
      process.exitCode = 1;
    } else if (files.length > 0) {
      const empty = emptyFiles.map((name) => `${name} is empty, so it changes none of the defaults.`);
      printLines([summary(files, config?.policy), ...empty, ...problemLines(missing).map((line) => `Not checked: ${line}`)]);
    }
  });
