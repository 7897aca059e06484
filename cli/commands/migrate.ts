import { resolve } from "node:path";
import { Command } from "commander";
import { copyToPostgres } from "@/lib/store/maintenance/copy";
import { databaseUrl, openSqlite, openStore, storeFile } from "@/lib/store/database";
import { describeAddress } from "@/lib/store/postgres/address";
import { holdsStore, lockWorker } from "@/lib/store/sqlite";
import { plural } from "@/lib/text/quantities";

async function copy(file: string, target: string): Promise<number | null> {
  const from = await openSqlite(file);
  try {
    const to = await openStore(process.env);
    console.error(`Copying ${file} to ${target}…`);
    return await copyToPostgres(from, to)
      .catch((error: Error) => Promise.reject(new Error(`Nothing was copied: ${error.message}`)))
      .finally(() => to.destroy());
  } finally {
    await from.destroy();
  }
}

export const command = new Command("migrate")
  .description("Copy a SQLite store, or a backup, to the empty PostgreSQL database that DATABASE_URL names")
  .argument("[file]", "The SQLite file (default: thump.db in THUMP_DATA_DIR)")
  .action(async (given: string | undefined) => {
    const url = databaseUrl(process.env);
    if (!url) throw new Error("Set DATABASE_URL to the PostgreSQL database to copy to.");
    const [file, target] = [given ? resolve(given) : storeFile(process.env), describeAddress(url)];
    if (!holdsStore(file)) throw new Error(`Thump has no store at ${file}. Name the file, or set THUMP_DATA_DIR.`);
    const unlock = lockWorker(file);
    if (!unlock) throw new Error(`A worker is running on ${file}. Stop it first, or what it sends from now on would be sent again.`);
    const rows = await copy(file, target).finally(unlock);
    if (rows === null) throw new Error(`Nothing was copied: the store at ${target} is not empty. Give DATABASE_URL a new database.`);
    console.log(`Copied ${plural(rows, "row")}. Start Thump with this DATABASE_URL; ${file} is no longer needed.`);
  });
