import { FINDING_IDS, type FindingId } from "@/lib/config/audit";
import { matchesAny } from "@/lib/config/glob";
import type { Policy } from "@/lib/config/policy";
import { list } from "@/lib/text/quantities";
import { type Check, RISKS, type Occurrence } from "./check";
import { CHECKS } from "./checks/registry";
import { type AuditInput, type Evidence, PARTS, auditedCluster } from "./input";

export interface Place extends Occurrence {
  cluster: string;
  /** The reason that the config gives. */
  acceptedBecause?: string;
}

/** One flaw, and everywhere that has it. */
export interface Finding extends Pick<Check, "risk" | "title" | "why" | "fix"> {
  id: FindingId;
  total: number;
  places: Place[];
}

/** What the audit could not see, so that no findings is not mistaken for no flaws. */
interface Gap {
  /** Null for all of them. */
  cluster: string | null;
  message: string;
  fix: string;
}

export interface Report {
  /** Riskiest first. */
  findings: Finding[];
  accepted: Finding[];
  gaps: Gap[];
  clusters: { name: string; queues: number; seenAt: number | null }[];
}

function reasonFor(id: FindingId, { cluster, vhost, name }: Place, policy: Policy): string | undefined {
  const fits = ({ finding, match }: Policy["audit"]["accept"][number]): boolean =>
    finding === id && matchesAny(match.cluster, cluster) && matchesAny(match.vhost, vhost ?? "") && matchesAny(match.name, name);
  return policy.audit.accept.findLast(fits)?.reason;
}

const canRun = (id: FindingId, evidence: Evidence): boolean => CHECKS[id].needs.every((part) => evidence[part] !== null);

/** Blind spots that hide nothing which the audit looks at. */
const IRRELEVANT = ["nodes", "links", "stream-lag"];

function gapsOf(evidence: Evidence): Gap[] {
  const { name: cluster, problem, blindSpots } = evidence.cluster;
  const causes = problem ? [problem] : blindSpots.filter(({ id }) => !IRRELEVANT.includes(id));
  const gaps = causes.map(({ message, fix }) => ({ cluster, message, fix }));
  const skipped = FINDING_IDS.filter((id) => !canRun(id, evidence));
  if (problem || skipped.length === 0) return gaps;
  const unseen = list(
    PARTS.filter((part) => evidence[part] === null),
    Infinity,
  );
  const fix = gaps.length > 0 ? "Mend the above." : "Give it longer.";
  return [
    ...gaps,
    { cluster, message: `Thump has not seen the broker's ${unseen}, so it could not check ${list(skipped, Infinity)}.`, fix },
  ];
}

const criticalFirst = (one?: Place, other?: Place): number => Number(other?.critical ?? false) - Number(one?.critical ?? false);

const inOrder = (one: Place, other: Place): number =>
  criticalFirst(one, other) || Number(one.name > other.name) - Number(one.name < other.name);

function ranked(groups: { id: FindingId; places: Place[] }[]): Finding[] {
  return groups
    .filter(({ places }) => places.length > 0)
    .map(({ id, places }) => {
      const { risk, title, why, fix } = CHECKS[id];
      return { id, risk, title, why, fix, total: places.length, places: places.sort(inOrder) };
    })
    .sort((one, other) => RISKS.indexOf(one.risk) - RISKS.indexOf(other.risk) || criticalFirst(one.places[0], other.places[0]));
}

const NOT_WATCHING: Gap = {
  cluster: null,
  message: "Thump's worker is not running, so this is out of date.",
  fix: "Start it with thump start.",
};

export function audit({ clusters, policy, current }: AuditInput): Report {
  const allAudited = clusters.map((evidence) => ({ evidence, audited: auditedCluster(evidence, policy) }));
  const found = FINDING_IDS.map((id) => ({
    id,
    places: allAudited
      .filter(({ evidence }) => canRun(id, evidence))
      .flatMap(({ audited }) => CHECKS[id].find(audited).map((occurrence) => ({ cluster: audited.cluster.name, ...occurrence })))
      .map((place): Place => ({ ...place, acceptedBecause: reasonFor(id, place, policy) })),
  }));
  const where = (accepted: boolean): Finding[] =>
    ranked(found.map(({ id, places }) => ({ id, places: places.filter((place) => Boolean(place.acceptedBecause) === accepted) })));
  return {
    findings: where(false),
    accepted: where(true),
    gaps: [...(current ? [] : [NOT_WATCHING]), ...clusters.flatMap(gapsOf)],
    clusters: clusters.map(({ cluster: { name, seenAt }, queues }) => ({ name, queues: queues.length, seenAt })),
  };
}
