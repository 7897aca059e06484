#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { Command } from "commander";
import manifest from "@/package.json";
import { isSound, soundMajor } from "@/scripts/sqlite-driver";

/** Every file in `commands/` is a subcommand and exports one of these as `command`. */
interface Subcommand {
  command: Command;
}

// The wrong driver kills the process with no useful message, at once or days later.
if (!isSound(createRequire(import.meta.url).resolve("better-sqlite3/package.json"))) {
  console.error(
    `On Node.js ${process.versions.node} Thump needs better-sqlite3 ${soundMajor}, and another version is installed.`,
    "Uninstall Thump and install it again with this Node.js's npm. In a clone, run npm run build.",
  );
  process.exit(2);
}

const folder = new URL("commands/", import.meta.url);
const files = readdirSync(folder).sort();
const asked = files.filter((file) => file === `${process.argv[2]}.js`);

const program = new Command("thump").description(manifest.description).version(manifest.version);
for (const file of asked.length > 0 ? asked : files) {
  const { command } = (await import(new URL(file, folder).href)) as Subcommand;
  program.addCommand(command);
}

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : String(error));
  process.exit(2);
}
