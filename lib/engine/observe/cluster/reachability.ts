import type { BlindSpot, Overview, Part, Problem, Snapshot } from "@/lib/rabbitmq/snapshot";

/** How well Thump sees the cluster. */
export interface Reachability {
  /** When the broker last listed its queues. */
  seenAt: number | null;
  /** Why it does not list them now. */
  problem: Problem | null;
  /** Since when no request at all has been answered. */
  unreachableSince: number | null;
  /** Since when it has listed no queue, although it has some. */
  allHiddenSince: number | null;
  /** As last seen, and whether that still stands. */
  overview: Overview | null;
  overviewCurrent: boolean;
  blindSpots: BlindSpot[];
}

export const newReachability = (): Reachability => ({
  seenAt: null,
  problem: null,
  unreachableSince: null,
  allHiddenSince: null,
  overview: null,
  overviewCurrent: false,
  blindSpots: [],
});

export function observeReachability(reachability: Reachability, snapshot: Snapshot, now: number): void {
  const { overview, queues, nodes, channels, connections, consumers } = snapshot;
  if (queues.status === "seen") reachability.seenAt = queues.at;
  if (queues.status !== "not-asked") reachability.problem = queues.status === "failed" ? queues.problem : null;
  if (overview.status === "seen") reachability.overview = overview.value;
  reachability.overviewCurrent = isCurrent(overview, reachability.overviewCurrent);
  reachability.blindSpots = snapshot.blindSpots;
  const listsNone = queues.status === "seen" && queues.value.complete && queues.value.rows.length === 0;
  const allHidden = queues.status === "failed" || (listsNone && snapshot.blindSpots.some(({ id }) => id === "hidden-queues"));
  if (queues.status !== "not-asked") reachability.allHiddenSince = allHidden ? (reachability.allHiddenSince ?? now) : null;

  const answered = [overview, queues, nodes, channels, connections, consumers].some(({ status }) => status === "seen");
  if (answered) reachability.unreachableSince = null;
  else if (reachability.problem) reachability.unreachableSince ??= now;
}

/** Whether what was last seen of a part still stands. */
export const isCurrent = (part: Part<unknown>, before: boolean): boolean => (part.status === "not-asked" ? before : part.status === "seen");
