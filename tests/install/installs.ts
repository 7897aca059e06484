/** Installs the package into empty folders, as a user would. */
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import sqlite from "better-sqlite3/package.json";
import { size } from "@/lib/text/quantities";
import { soundMajor } from "@/scripts/sqlite-driver";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

async function run(cwd: string, [program, ...words]: string[], env?: Record<string, string>) {
  const { stdout } = await promisify(execFile)(program!, words, { cwd, env: { ...process.env, ...env }, maxBuffer: 1e8 });
  return stdout;
}

/** Supplies the binary that better-sqlite3 12 downloads. Offline, the installs would compile SQLite three times. 13 ships its binaries. */
async function offerPrebuiltSqlite(site: string) {
  if (soundMajor > 12) return {};
  const { versions, platform, arch } = process;
  const file = join(site, `better-sqlite3-v${sqlite.version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`);
  await run(join(CHECKOUT, "node_modules/better-sqlite3"), ["tar", "czf", file, "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: site };
}

async function pack(site: string) {
  const tarball = join(site, (await run(CHECKOUT, ["npm", "pack", "--silent", "--pack-destination", site])).trim());
  console.log(`The tarball is ${size(statSync(tarball).size)}.`);
  return tarball;
}

/** A repository of the working tree, so that what is not committed yet is tested too. */
async function commit(site: string) {
  const repository = join(site, "repository");
  const files = await run(CHECKOUT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0")) if (file && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(repository, file));
  const git = (...words: string[]) => run(repository, ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...words]);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--message", "The working tree");
  return `git+${pathToFileURL(repository)}`;
}

/** Starts both installs under `site`. Each gives the folder that it is in. */
export async function startInstalls(site: string) {
  const env = await offerPrebuiltSqlite(site);
  return Object.entries({ tarball: pack, git: commit }).map(async ([source, prepare]) => {
    const folder = join(site, source);
    mkdirSync(folder);
    // From npm 12 a git URL is refused unless the command allows it.
    const flags = ["--prefer-offline", "--no-audit", "--no-fund", ...(source === "git" ? ["--allow-git=root"] : [])];
    await run(folder, ["npm", "install", "--prefix", folder, ...flags, await prepare(site)], env);
    return { source, folder };
  });
}
