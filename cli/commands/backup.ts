import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { Command } from "commander";
import { withLocalStore } from "@/cli/remote";
import { copyToSqlite } from "@/lib/store/maintenance/copy";
import { type Db, openSqlite } from "@/lib/store/database";
import { readWorker } from "@/lib/store/worker/status";
import { plural, size } from "@/lib/text/quantities";

/** The file appears only once it is whole. */
async function backUp(db: Db, file: string): Promise<void> {
  if (!(await readWorker(db)))
    throw new Error("No worker has run on this store, so there is nothing to copy. Check DATABASE_URL and THUMP_DATA_DIR.");
  const partial = `${file}.${process.pid}.part`;
  try {
    const copy = await openSqlite(partial);
    const rows = await copyToSqlite(db, copy).finally(() => copy.destroy());
    // SQLite leaves its log behind if it could not move all of it into the file.
    if (existsSync(`${partial}-wal`)) throw new Error("the disk is full or failing");
    renameSync(partial, file);
    console.log(`Wrote ${file} (${plural(rows, "row")}, ${size(statSync(file).size)}).`);
  } catch (error) {
    for (const leftover of ["", "-wal", "-shm"].map((ending) => partial + ending).filter(existsSync)) rmSync(leftover);
    throw new Error(`Could not write ${file}: ${(error as Error).message}`);
  }
}

export const command = new Command("backup")
  .description("Copy the store, from SQLite or PostgreSQL and while Thump runs, to one SQLite file")
  .argument("<file>", "A file that does not exist yet")
  .action(async (file: string) => {
    if (existsSync(file)) throw new Error(`${file} exists already. Give the name of a new file.`);
    await withLocalStore((db) => backUp(db, file));
  });
