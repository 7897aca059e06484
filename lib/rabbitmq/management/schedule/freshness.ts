/**
 * Tells whether the broker's statistics have moved since they were last read. They stand still between rounds where
 * collect_statistics_interval is long, and for good where the collector is stuck or a proxy caches replies. Read as new,
 * they would show every consumer as hung. Each node's uptime is one of them and must always rise, so it serves as their clock.
 */
import { duration, list } from "@/lib/text/quantities";
import { RESET_STATISTICS } from "@/lib/rabbitmq/fixes";
import type { BrokerNode, Problem } from "@/lib/rabbitmq/snapshot";

/** At the default of 5 s, a poll now and then falls within the same round as the one before. */
const USUAL_ROUND_MS = 12_000;
const FROZEN_MS = 75_000;

type Freshness = "fresh" | "between-rounds" | Problem;

/** `published` is the cluster's total: while it rises, it is only a node's own figures that are stuck. */
export function createFreshness(): (nodes: BrokerNode[], published: number | null, now: number) => Freshness {
  let uptimes = new Map<string, number | null>();
  let movedAt = 0;
  /** The interval between the broker's rounds of statistics. Null until two have been seen. */
  let roundMs: number | null = null;
  let traffic = { published: null as number | null, movedAt: 0 };

  return (nodes, published, now) => {
    if (published !== traffic.published) traffic = { published, movedAt: now };
    const still = nodes.filter(({ name, uptimeSeconds }) => uptimeSeconds !== null && uptimeSeconds === uptimes.get(name));
    const waitedMs = now - movedAt;
    if (still.length === 0) {
      if (uptimes.size > 0) roundMs = waitedMs;
      uptimes = new Map(nodes.map(({ name, uptimeSeconds }) => [name, uptimeSeconds]));
      movedAt = now;
      return "fresh";
    }
    if (roundMs === null) return "fresh";
    const isOverdue = waitedMs >= Math.max(FROZEN_MS, 2.5 * roundMs);
    const hasJustMoved = now - Math.max(movedAt, traffic.movedAt) < USUAL_ROUND_MS;
    if (hasJustMoved && (roundMs < USUAL_ROUND_MS || isOverdue)) return "fresh";
    if (!isOverdue || now - traffic.movedAt < FROZEN_MS) return "between-rounds";
    return {
      kind: "broker-error",
      message: `The statistics of ${list(still.map(({ name }) => name))} have not moved for ${duration(waitedMs / 1000)}.`,
      fix: RESET_STATISTICS,
    };
  };
}
