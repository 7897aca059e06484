import { type Values, setting } from "@/lib/config/setting";
import { RESOURCES, type Resource, headroomOf, usedPerSecond } from "@/lib/engine/observe/cluster/headroom";
import { type NodeRecord } from "@/lib/engine/observe/cluster/nodes";
import { defineClusterRule, nodeSubject } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { breach, clear, durations, unknown, type Verdict } from "@/lib/engine/rules/verdict";
import type { BrokerNode } from "@/lib/rabbitmq/snapshot";
import { MARGIN } from "@/lib/signals/baseline";
import { count, duration, size } from "@/lib/text/quantities";

const settings = {
  ...durations(10, 30),
  memory: setting("share", 0.9, "The share of the memory limit at which it warns."),
  descriptors: setting("share", 0.9, "The share of the file descriptor limit at which it warns."),
  disk_free: setting("size", null, "The free disk space at which it warns. By default, twice the broker's own limit."),
  forecast: setting("duration", 1800, "It also warns when a limit would be reached within this time."),
};

/** Memory swings with garbage collection, so being near a limit has to last. */
const NEAR_SECONDS = 120;
/** Memory and descriptors rise and fall with load, so a forecast counts only within this many times the warning's margin. */
const FORECAST_MARGINS = 2.5;

export const nodeResources = defineClusterRule({
  id: "node-resources",
  scope: "cluster",
  about: "A node has a memory or disk alarm, or is near or heading for its limit of memory, disk or file descriptors.",
  quantity: "Memory used on the fullest node",
  clearBecause: "no node has an alarm, or is near or heading for a limit",
  needs: ["nodes"],
  uses: ["node-figures"],
  settings,
  measure({ nodes }, { values }) {
    const used = nodes.all.flatMap(({ node }) =>
      node.memoryBytes !== null && node.memoryLimitBytes ? [node.memoryBytes / node.memoryLimitBytes] : [],
    );
    return { unit: "share", value: used.length > 0 ? Math.max(...used) : null, limit: values.memory, setting: "memory" };
  },
  judge({ nodes }, { values, firing }) {
    return nodes.all.map((record) => {
      const subject = nodeSubject(record);
      return { subject, verdict: judgeNode(record, values, firing(subject) ? MARGIN : 1) };
    });
  },
});

function judgeNode({ node, headroom }: NodeRecord, values: Values<typeof settings>, leeway: number): Verdict<Diagnosis> {
  if (node.state !== "running") return unknown("the node is not running");
  const alarm = node.diskAlarm ? "disk" : node.memoryAlarm ? "memory" : null;
  if (alarm) return breach("critical", () => describe(node, alarm, "alarm", null));
  let verdict: Verdict<Diagnosis> = node.memoryBytes === null ? unknown("the node gave no figures") : clear("the node has room");
  for (const resource of RESOURCES) {
    const left = headroomOf(node, resource);
    if (left === null) continue;
    const margin = marginOf(node, resource, values) * leeway;
    const pace = resource === "disk" || left <= margin * FORECAST_MARGINS ? usedPerSecond(headroom, resource) : null;
    const secondsLeft = pace === null ? null : Math.max(0, left) / pace;
    const soon = secondsLeft !== null && secondsLeft <= values.forecast * leeway;
    if (!soon && left > margin) continue;
    const inherited = headroom.inherited?.[resource] ?? Infinity;
    const alreadySo = !soon && inherited <= margin && left >= inherited - margin / 3;
    const exhausted = resource === "descriptors" && left <= margin / 10;
    const more = exhausted ? {} : { forSeconds: NEAR_SECONDS, alreadySo };
    verdict = breach(exhausted ? "critical" : "warning", () => describe(node, resource, "low", secondsLeft), more);
    if (!alreadySo) break;
  }
  return verdict;
}

/** The headroom at which it warns. */
function marginOf(node: BrokerNode, resource: Resource, { memory, descriptors, disk_free }: Values<typeof settings>): number {
  if (resource === "memory") return (node.memoryLimitBytes ?? 0) * (1 - memory);
  if (resource === "descriptors") return (node.descriptorLimit ?? 0) * (1 - descriptors);
  const limit = node.diskFreeLimitBytes ?? 0;
  return (disk_free ?? 2 * limit) - limit;
}

const BLOCKS = "the broker blocks every publisher in the cluster";

const WORDS = {
  memory: {
    noun: "memory",
    label: "Memory used",
    figures: (node: BrokerNode) => [node.memoryBytes, node.memoryLimitBytes],
    worded: size,
    atLimit: BLOCKS,
    nextStep:
      "Drain the longest queues and see what holds the memory (in the management UI, under Memory details on the node's page), or give the node more.",
  },
  disk: {
    noun: "disk space",
    label: "Disk free",
    figures: (node: BrokerNode) => [node.diskFreeBytes, node.diskFreeLimitBytes],
    worded: size,
    atLimit: BLOCKS,
    nextStep: "Free or add space on its data volume: look for old logs, long queues and streams with no retention limit.",
  },
  descriptors: {
    noun: "file descriptors",
    label: "File descriptors used",
    figures: (node: BrokerNode) => [node.descriptors, node.descriptorLimit],
    worded: count,
    atLimit: "the node cannot accept connections or open files",
    nextStep: "Look for a client that leaks connections, or raise the node's limit on open files.",
  },
};

function describe(node: BrokerNode, resource: Resource, state: "alarm" | "low", secondsLeft: number | null): Diagnosis {
  const { noun, label, figures, worded, atLimit, nextStep } = WORDS[resource];
  const [value, threshold] = figures(node).map((figure) => (figure === null ? undefined : worded(figure)));
  const evidence = value && threshold ? `${label}: ${value}, against a limit of ${threshold}. ` : "";
  return {
    cause: `${resource}-${state}`,
    title: state === "alarm" ? `${node.name} has a ${resource} alarm` : `${node.name} is running out of ${noun}`,
    summary: `${evidence}${state === "alarm" ? "Until the alarm ends," : "At the limit,"} ${atLimit}.`,
    timeLeft: secondsLeft === null ? null : `At this rate it reaches the limit in about ${duration(secondsLeft)}.`,
    nextStep,
    figures: value ? [{ label, value, threshold }] : [],
  };
}
