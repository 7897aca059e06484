import type { Status } from "@/app/api/v1/status/status";
import type { ClusterSummary } from "@/app/api/v1/status/summary";
import { useLive } from "@/app/ui/live";

/** A server that takes longer than this over its cheapest answer counts as gone. */
const PATIENCE_MS = 10_000;

const WORST_FIRST = ["critical", "warning", "unknown", "ok"] as const;

/** What every page knows: the state of all clusters together, and whether that is still current. */
export function useStatus() {
  const query = useLive<Status>("status", {}, { deadlineMs: PATIENCE_MS, whileHidden: true });
  const status = query.data;
  const clusters = status?.clusters ?? [];
  const stale = query.isError ? "server" : status && !status.worker?.ticking ? "worker" : null;
  const worst = WORST_FIRST.flatMap((state) => clusters.filter((cluster) => cluster.state === state)).at(0);
  const state: ClusterSummary["state"] = stale || !worst ? "unknown" : worst.state;
  const open = clusters.reduce((total, { incidents }) => total + (incidents.critical ?? 0) + (incidents.warning ?? 0), 0);
  return { query, status, clusters, stale, state, worst, open } as const;
}
