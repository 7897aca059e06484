// Bundles the command. Each subcommand is an entry of its own, so running one loads none of the others.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
rmSync("dist", { recursive: true, force: true });
const options = {
  outbase: "cli",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  // The rest is bundled: Node takes longer to find the hundreds of files of kysely, yaml and zod than a short command takes to run.
  external: Object.keys(dependencies),
  // Its build for Node reads process.env at every token, and prints the tokens, secrets and all, if LOG_TOKENS is set.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
};
await build({ ...options, entryPoints: ["cli/thump.ts", "cli/chart-thread.ts", "cli/commands/*.ts"] });
// Someone waits for these threads to start, and shared chunks would have them load much that they do not use.
for (const thread of ["cli/what-if-thread.ts", "cli/analysis-thread.ts"]) await build({ ...options, entryPoints: [thread] });
await import("./write-notices.js");
