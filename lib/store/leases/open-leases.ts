import { databaseUrl, openStore, storeFile } from "@/lib/store/database";
import { describeAddress } from "@/lib/store/postgres/address";
import { NewerStore } from "@/lib/store/schema/migrate";
import { type Replacement, SqliteFile } from "@/lib/store/sqlite-file";
import { FileLeases } from "./file-leases";
import type { Leases } from "./lease";
import { SharedLeases } from "./shared-leases";

/** A worker's way to its store, which is opened by the first renewal that can. Throws if DATABASE_URL cannot be read. */
export function leasesFor(env: Record<string, string | undefined>, onReplaced: (replacement: Replacement) => void): Leases {
  const url = databaseUrl(env);
  if (!url) return new FileLeases(new SqliteFile(storeFile(env), onReplaced));
  describeAddress(url);
  return new SharedLeases(() => openStore(env));
}

/** No amount of waiting mends a store from a newer Thump. */
export const isFromNewerThump = (error: unknown): boolean => [error, (error as Error).cause].some((one) => one instanceof NewerStore);

/** PostgreSQL's class 28 is a refused user or password. */
export const isSignInRefused = (error: unknown): boolean => /^28...$/.test(((error as Error).cause as { code?: string })?.code ?? "");
