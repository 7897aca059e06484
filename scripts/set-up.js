// Installs and builds whatever is missing or stale, so that every npm script works in a fresh clone.
// Usage: node scripts/set-up.js [command] [web]. It imports nothing that needs installing.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isSound, soundMajor } from "./sqlite-driver.js";

// The `npm install` below runs this script again, as `prepare`.
if (process.env.THUMP_SETTING_UP) process.exit(0);

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const SQLITE_MANIFEST = "node_modules/better-sqlite3/package.json";

// npm hands its own flags down to scripts, as under `npm install --global` or `npm pack --dry-run`.
const NPM_FLAGS = ["--include=dev", "--global=false", "--dry-run=false", "--no-audit", "--no-fund"];
// The lockfile can hold only one version of the SQLite driver, so the other is installed over it.
const { packages: locked } = JSON.parse(readFileSync("package-lock.json", "utf8"));
const isLocked = Number.parseInt(locked["node_modules/better-sqlite3"].version) === soundMajor;

const steps = {
  dependencies: {
    says: `Installing dependencies${isLocked ? "" : " (SQLite may compile for a minute)"}`,
    inputs: ["package-lock.json"],
    stamp: "node_modules/.thump-stamp",
    // A plain `npm install` puts the locked driver back, and leaves the stamp.
    isIntact: () => existsSync(SQLITE_MANIFEST) && isSound(SQLITE_MANIFEST),
    // The locked driver ships its binaries, but npm would still start node-gyp for it, which needs Python and make.
    run: ["npm", "install", ...NPM_FLAGS, ...(isLocked ? ["--ignore-scripts"] : ["--no-save", `better-sqlite3@${soundMajor}`])],
  },
  command: {
    says: "Building the command",
    inputs: ["package-lock.json", "scripts", "alerts", "cli", "lib"],
    stamp: "dist/.stamp",
    run: [process.execPath, "scripts/build-command.js"],
  },
  web: {
    says: "Building the dashboard",
    inputs: ["package-lock.json", "next.config.js", "proxy.ts", "app", "lib"],
    stamp: ".next/.stamp",
    run: [process.execPath, "node_modules/next/dist/bin/next", "build", "--webpack"],
  },
};

function filesUnder(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((entry) => filesUnder(join(path, entry)));
}

function fingerprint(inputs) {
  const hash = createHash("sha1").update(process.versions.modules);
  for (const file of inputs.filter(existsSync).flatMap(filesUnder)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

function ensure({ says, inputs, stamp, isIntact = () => true, run: [program, ...words] }) {
  const wanted = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted && isIntact()) return;
  console.error(`${says}…`);
  // Output goes to stderr, which keeps stdout clean for commands that print JSON.
  const { status } = spawnSync(program, words, {
    stdio: ["ignore", 2, 2],
    shell: program === "npm" && process.platform === "win32",
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1", THUMP_SETTING_UP: "1" },
  });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stamp, wanted);
}

for (const name of ["dependencies", ...process.argv.slice(2)]) ensure(steps[name]);
