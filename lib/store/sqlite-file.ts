import { mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { sql } from "kysely";
import { type Db, openSqlite } from "./database";
import { salvage } from "./maintenance/copy";
import { lockWorker } from "./sqlite";

/** The worker's reads queue behind a write that waits for another process, so the write gives up soon and is tried at the next tick. */
const BUSY_MS = 200;
/** A larger store takes too long to check at start. Damage in it shows when it is read. */
const LARGEST_CHECKED_BYTES = 100_000_000;
/** If a new file is damaged this soon as well, the disk is at fault, and another copy would only fill it. */
const REPLACE_AT_MOST_EVERY_MS = 600_000;

/** Changes when the path comes to name another file. Null if it names none. */
export function fileIdentity(path: string): string | null {
  try {
    const { dev, ino } = statSync(path);
    return `${dev} ${ino}`;
  } catch {
    return null;
  }
}

/** Whether an error says that stored bytes are wrong, as against out of reach. */
export function isDamage(error: unknown): boolean {
  const { code = "", cause } = error as NodeJS.ErrnoException;
  return error instanceof SyntaxError || /^(SQLITE_(CORRUPT|NOTADB)|Z_)/.test(code) || (cause !== undefined && isDamage(cause));
}

/** Why a new file took the old one's place. */
export type Replacement = { why: "deleted" } | { why: "damaged"; keptAs: string };

/** A worker's connection to its SQLite store, and its lock. If the file is deleted or damaged, it starts a new one with all that can still be read. */
export class SqliteFile {
  private open: { db: Db; identity: string | null } | null = null;
  private lock: { release(): void; identity: string | null } | null = null;
  private makesFolder = true;
  private trouble: "damaged" | "read-only" | null = null;
  private replacedAt = -Infinity;

  constructor(
    private readonly path: string,
    private readonly onReplaced: (replacement: Replacement) => void,
  ) {}

  /** A new object each time that the file is opened anew. */
  get db(): Db {
    if (!this.open) throw new Error("the store is not open");
    return this.open.db;
  }

  /** Whether this is the store's one active worker. A deleted folder is left for that worker to make again, so that it stays the one. */
  takeLock(): boolean {
    const lockFile = `${this.path}-worker`;
    if (this.lock && this.lock.identity === fileIdentity(lockFile)) return true;
    if (this.makesFolder) mkdirSync(dirname(this.path), { recursive: true });
    const release = lockWorker(this.path);
    this.lock?.release();
    this.lock = release && { release, identity: fileIdentity(lockFile) };
    return (this.makesFolder = this.lock !== null);
  }

  noteError(error: unknown): void {
    if (isDamage(error)) this.trouble = "damaged";
    // SQLite decides when it opens a file whether it may write to it.
    else if ((error as NodeJS.ErrnoException).code?.startsWith("SQLITE_READONLY")) this.trouble ??= "read-only";
  }

  /** Opens the file, or opens it anew if something is wrong with it. Only the holder of the lock may call it. */
  async ensureOpen(): Promise<void> {
    if (!this.open) await this.openFirst();
    const { open, trouble } = this;
    this.trouble = null;
    if (open && open.identity !== fileIdentity(this.path)) await this.reopen({ why: "deleted" });
    else if (trouble === "damaged" && performance.now() - this.replacedAt > REPLACE_AT_MOST_EVERY_MS) await this.reopen(this.setAside());
    else if (trouble === "read-only") await this.reopen(null);
  }

  async close(): Promise<void> {
    await this.open?.db.destroy();
    this.lock?.release();
  }

  private async openFirst(): Promise<void> {
    try {
      await this.reopen(null);
      if (statSync(this.path).size > LARGEST_CHECKED_BYTES) return;
      const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(this.db);
      if (rows[0]?.quick_check !== "ok") this.trouble = "damaged";
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.trouble = "damaged";
    }
  }

  /** An open connection goes on reading the file under its new name. */
  private setAside(): Replacement {
    const keptAs = `${this.path}.damaged-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}`;
    for (const ending of ["", "-wal", "-shm"]) if (fileIdentity(this.path + ending)) renameSync(this.path + ending, keptAs + ending);
    this.replacedAt = performance.now();
    return { why: "damaged", keptAs };
  }

  private async reopen(replacement: Replacement | null): Promise<void> {
    const old = this.open?.db;
    // The log of a deleted file must not be applied to the new one.
    if (replacement && !fileIdentity(this.path)) for (const ending of ["-wal", "-shm"]) rmSync(this.path + ending, { force: true });
    const db = await openSqlite(this.path, "THUMP_DATA_DIR sets its folder.");
    await sql.raw(`pragma busy_timeout = ${BUSY_MS}`).execute(db);
    const identity = fileIdentity(this.path);
    if (old && replacement) await salvage(old, db).catch(() => undefined);
    this.open = { db, identity };
    await old?.destroy().catch(() => undefined);
    if (replacement) this.onReplaced(replacement);
  }
}
