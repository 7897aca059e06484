import type { Policy } from "@/lib/config/policy";
import { upgradePolicy } from "@/lib/engine/upgrade/notification-log";
import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";

/** The config that the worker judges by. */
export interface LoadedConfig {
  policy: Policy;
  hash: string;
  commit: string | null;
  loadedAt: number;
  /** Why the file as it now stands was refused, leaving this one running. */
  error: string | null;
}

/** Null until a worker has run on this store. */
export async function readLoadedConfig(db: Db): Promise<LoadedConfig | null> {
  const row = await db.selectFrom("config").selectAll().executeTakeFirst();
  if (!row) return null;
  return {
    policy: upgradePolicy(JSON.parse(row.policy) as Policy),
    hash: row.hash,
    commit: row.git_commit,
    loadedAt: row.loaded_at,
    error: row.error,
  };
}

export function saveLoadedConfig(db: Db, { policy, hash, commit, loadedAt, error }: LoadedConfig): Promise<void> {
  const row = { id: 1 as const, policy: JSON.stringify(policy), hash, git_commit: commit, loaded_at: loadedAt, error };
  return putRows(db, "config", [row], ["id"]);
}
