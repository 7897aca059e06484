import type { QueueRef } from "@/lib/store/rows/ids";
import { addTo } from "@/lib/text/grouping";
import { FAULTS } from "./faults";
import type { FaultCoverage, QueueCoverage } from "./result";

/** One fault that goes unheard for one reason. */
export interface Gap extends Pick<FaultCoverage, "fault" | "title" | "outcome" | "why"> {
  /** The different ones that its queues need, in their order. */
  fixes: string[];
  /** Work would stop or be lost. */
  isSerious: boolean;
  /** Busiest first. */
  queues: QueueRef[];
}

export interface TeamGaps {
  team: string | null;
  queueCount: number;
  /** Worst first. */
  gaps: Gap[];
}

const weight = ({ isSerious, outcome, fault }: Gap): number =>
  fault === "publisher-stops" ? 0 : 1 + 2 * Number(isSerious) + Number(outcome === "nobody");

const worstFirst = (a: Gap, b: Gap): number => weight(b) - weight(a) || b.queues.length - a.queues.length;

function gapsOf(queues: QueueCoverage[]): Gap[] {
  const gaps = new Map<string, Gap>();
  for (const { cluster, vhost, name, faults } of queues.toSorted((a, b) => b.traffic.perSecond - a.traffic.perSecond))
    for (const { fault, title, outcome, why, fix } of faults.filter(({ isGap }) => isGap)) {
      const key = `${fault} ${outcome} ${why}`;
      const gap = gaps.get(key) ?? { fault, title, outcome, why, fixes: [], isSerious: FAULTS[fault].stopsWork, queues: [] };
      gaps.set(key, gap);
      if (fix !== null && !gap.fixes.includes(fix)) gap.fixes.push(fix);
      gap.queues.push({ cluster, vhost, name });
    }
  return [...gaps.values()].sort(worstFirst);
}

/** The team with the worst gap comes first. */
export function gapsByTeam(queues: QueueCoverage[]): TeamGaps[] {
  const byTeam = new Map<string | null, QueueCoverage[]>();
  for (const queue of queues) if (!queue.notPlayed) addTo(byTeam, queue.team, queue);
  return [...byTeam]
    .map(([team, own]) => ({ team, queueCount: own.length, gaps: gapsOf(own) }))
    .sort(({ gaps: [a] }, { gaps: [b] }) => (a && b ? worstFirst(a, b) : Number(!a) - Number(!b)));
}

/** Those of all the teams in one list, worst first. */
export const allGaps = (teams: TeamGaps[]): Gap[] => teams.flatMap(({ gaps }) => gaps).sort(worstFirst);
