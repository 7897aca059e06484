/** `npm run bench -- [topic...] [--flag...]` runs the named files in `suites/`, or all of them in turn, and hands them the flags. */
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus, loadavg, totalmem } from "node:os";
import { size } from "@/lib/text/quantities";

const folder = new URL("suites/", import.meta.url);
const topics = readdirSync(folder)
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.slice(0, -3))
  .sort();
const args = process.argv.slice(2);
const firstFlag = args.findIndex((arg) => arg.startsWith("--"));
const flags = firstFlag < 0 ? [] : args.splice(firstFlag);
const asked = args.length > 0 ? args : topics;

const unknown = asked.filter((topic) => !topics.includes(topic));
if (unknown.length > 0) {
  console.error(`There is no benchmark called ${unknown.join(" or ")}. There are: ${topics.join(", ")}.`);
  process.exit(2);
}

if (asked.length === 1) {
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${size(totalmem())}, load ${loadavg()[0]!.toFixed(1)}`;
  console.log(`\n## ${asked[0]} (Node.js ${process.versions.node}; ${machine})\n`);
  const { run } = await import(new URL(`${asked[0]}.ts`, folder).href);
  await run(flags);
  process.exit();
}

// A process each, so that none inherits another's heap or compiled code.
for (const topic of asked) {
  const { status } = spawnSync(process.execPath, [...process.execArgv, process.argv[1]!, topic, ...flags], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
