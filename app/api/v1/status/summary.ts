import type { Severity } from "@/lib/config/policy";
import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { duration, list, plural } from "@/lib/text/quantities";

type Counts<Key extends string> = Partial<Record<Key, number>>;

interface Tally {
  queues: Counts<QueueView["state"]>;
  incidents: Counts<Severity>;
}

export interface ClusterSummary
  extends Tally, Pick<ClusterView, "name" | "seenAt" | "problem" | "overview" | "blindSpots" | "publishedPerSecond"> {
  state: Severity | "unknown" | "ok";
  /** One line. */
  verdict: string;
  nodes: { running: number; total: number } | null;
}

const sum = (counts: Counts<string>): number => Object.values(counts).reduce<number>((total, count = 0) => total + count, 0);

function judge(
  { problem, seenAt, blindSpots }: ClusterView,
  { queues, incidents }: Tally,
  now: number,
): Pick<ClusterSummary, "state" | "verdict"> {
  const { critical, warning } = incidents;
  const worst = critical ? "critical" : warning ? "warning" : null;
  if (problem) {
    const verdict =
      seenAt === null ? "Thump cannot see its queues" : `Its queues were last seen ${duration(Math.max(1, (now - seenAt) / 1000))} ago`;
    return { state: worst ?? "unknown", verdict };
  }
  if (worst)
    return {
      state: worst,
      verdict: list(
        [critical && plural(critical, "critical incident"), warning && plural(warning, "warning")].filter(
          (part) => typeof part === "string",
        ),
      ),
    };
  if (blindSpots.some(({ hidesQueues }) => hidesQueues))
    return { state: "unknown", verdict: "No incidents, but Thump cannot see every queue" };
  if (sum(queues) === 0) return { state: "ok", verdict: "Reachable, with no queues yet" };
  if (queues.unknown === sum(queues)) return { state: "unknown", verdict: "Waiting for figures on its queues" };
  const doubts = [
    queues.pending && `${plural(queues.pending, "queue")} past a threshold for now`,
    queues.unknown && `${plural(queues.unknown, "queue")} not yet known`,
  ];
  return { state: "ok", verdict: ["No incidents", ...doubts.filter(Boolean)].join("; ") };
}

export function summarise(view: ClusterView, tally: Tally, now: number): ClusterSummary {
  const { name, seenAt, problem, overview, blindSpots, publishedPerSecond } = view;
  const nodes = view.nodes && { running: view.nodes.filter(({ state }) => state === "running").length, total: view.nodes.length };
  return { name, ...judge(view, tally, now), ...tally, nodes, publishedPerSecond, seenAt, problem, overview, blindSpots };
}
