/** The part of `thump check` that asks the brokers. */
import type { Evidence } from "@/lib/audit/input";
import type { Config } from "@/lib/config/config";
import { literalPrefix, matchesAny } from "@/lib/config/glob";
import { contradictionsIn } from "@/lib/config/inherited";
import { teamOverlaps } from "@/lib/config/overlaps";
import type { Policy, QueueEntry } from "@/lib/config/policy";
import { type ConfigProblem, problemLines } from "@/lib/config/problem";
import { type QueueKey, matchingEntries, queuePolicy } from "@/lib/config/resolve";
import { nearest } from "@/lib/config/suggest";
import { RULES } from "@/lib/engine/rules/registry";
import { list, plural } from "@/lib/text/quantities";
import { gatherEvidence } from "./gather-evidence";
import { indented } from "./terminal";

function describe({ cluster, queues, consumers, channels, connections, topology }: Evidence): string[] {
  const { name, overview, problem, blindSpots, nodes } = cluster;
  if (problem && !overview) return [`${name}: ${problem.message}`, `  To mend it: ${problem.fix}`];
  const parts = Object.entries({ queues: problem ? null : queues, consumers, channels, connections, nodes, bindings: topology });
  const named = (seen: boolean): string =>
    list(
      parts.filter(([, part]) => (part !== null) === seen).map(([part]) => part),
      parts.length,
    );
  const vhosts = new Set(queues.map(({ vhost }) => vhost));
  const troubles = [...(problem ? [{ ...problem, rulesOff: [] }] : []), ...blindSpots];
  return [
    `${name}: RabbitMQ ${overview?.version ?? "of an unknown version"}${overview ? ` at ${overview.managementUrl}` : ""}`,
    ...indented([
      `Sees ${plural(queues.length, "queue")} in ${plural(vhosts.size, "vhost")}${nodes ? ` on ${plural(nodes.length, "node")}` : ""}.`,
      `Permissions: this user can read ${named(true) || "none of it"}${named(false) && `, but not ${named(false)}`}.`,
      ...(troubles.length === 0 ? ["Nothing is hidden, and every rule can run."] : []),
      ...troubles.flatMap(({ message, fix, rulesOff }) => [
        `Cannot see: ${message}`,
        ...indented([...(rulesOff.length > 0 ? [`Rules switched off: ${rulesOff.join(", ")}`] : []), `To mend it: ${fix}`]),
      ]),
    ]),
  ];
}

/** Searching for a similar name is slow, so only the first few get a suggestion. */
const MOST_SUGGESTIONS = 50;

/** Suggests a correction of the glob's prefix, taken from the prefixes of real queue names. */
function nearestGlob(glob: string, queues: QueueKey[]): string | undefined {
  const start = literalPrefix(glob);
  const startOf = (name: string): string => name.slice(0, name.indexOf(start.slice(-1), start.length - 3) + 1 || start.length);
  const meant = start && nearest(start, [...new Set(queues.map(({ name }) => (start === glob ? name : startOf(name))))]);
  return meant && meant !== start ? meant + glob.slice(start.length) : undefined;
}

function unmatched(policy: Policy, queues: QueueKey[], fullySeen: (entry: QueueEntry) => boolean): ConfigProblem[] {
  const matched = new Map<QueueEntry, string[]>(policy.queues.map((entry) => [entry, []]));
  for (const queue of queues) for (const entry of matchingEntries(policy, queue)) matched.get(entry)?.push(queue.name);

  let suggestions = 0;
  return [...matched].flatMap(([entry, names]) => {
    const { value: match, origin } = entry.match;
    if (!fullySeen(entry)) return [];
    if (!match.name) return names.length > 0 ? [] : [{ origin, message: "this entry matches no queue" }];
    return match.name.flatMap((glob) => {
      const alone = [glob];
      if (names.some((name) => matchesAny(alone, name))) return [];
      const elsewhere = queues.find(({ name }) => matchesAny(alone, name));
      if (elsewhere) {
        const { name, type, vhost, cluster } = elsewhere;
        const where = entry.scope ? "in this file's scope" : "here";
        return { origin, message: `"${glob}" matches no queue ${where}; ${name} is a ${type} queue in vhost ${vhost} of ${cluster}` };
      }
      const meant = ++suggestions <= MOST_SUGGESTIONS ? nearestGlob(glob, queues) : undefined;
      return { origin, message: `"${glob}" matches no queue${meant ? `; did you mean "${meant}"?` : ""}` };
    });
  });
}

const seesAllQueues = ({ cluster }: Evidence): boolean => !cluster.problem && !cluster.blindSpots.some(({ hidesQueues }) => hidesQueues);

export interface LiveReport {
  lines: string[];
  problems: ConfigProblem[];
  /** Whether some queues would go unwatched. */
  blind: boolean;
}

export async function checkLive(
  config: Pick<Config, "policy" | "clusters" | "pollIntervalSeconds">,
  mainFile: string | null,
): Promise<LiveReport> {
  const { policy } = config;
  const seen = await Promise.all(config.clusters.map((cluster) => gatherEvidence(cluster, config, 0)));
  const queues = seen.flatMap((evidence) =>
    evidence.queues.map(({ cluster, vhost, name, queue }) => ({ cluster, vhost, name, type: queue.type })),
  );
  const blind = seen.filter((evidence) => !seesAllQueues(evidence));
  const fullySeen = ({ match }: QueueEntry): boolean => !blind.some(({ cluster }) => matchesAny(match.value.cluster, cluster.name));
  const contradictions = queues.flatMap((queue) => contradictionsIn(queuePolicy(policy, queue).rules, RULES));
  const overlaps = teamOverlaps(policy, queues, mainFile);
  return {
    lines: [...seen.flatMap(describe), ...problemLines(overlaps.filter(({ isMistake }) => !isMistake))],
    problems: [...unmatched(policy, queues, fullySeen), ...contradictions, ...overlaps.filter(({ isMistake }) => isMistake)],
    blind: blind.length > 0,
  };
}
