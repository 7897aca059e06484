import { setting } from "@/lib/config/setting";
import { type Impaired, majorityOf } from "@/lib/engine/observe/cluster/availability";
import { lostNodes, within } from "@/lib/engine/observe/cluster/nodes";
import { ONE_NODE_GRACE_SECONDS, defineClusterRule, secondsSince } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { queueSubject } from "@/lib/engine/rules/subject";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { MEMBERSHIP_LAG_SECONDS } from "@/lib/signals/timing";
import { count, list } from "@/lib/text/quantities";

export const queueUnavailable = defineClusterRule({
  id: "queue-unavailable",
  scope: "queue",
  about: "A queue is down, has crashed, or has lost the majority of its members.",
  quantity: "Queues stopped",
  clearBecause: "no queue is down, crashed or without its majority",
  needs: ["queues"],
  uses: ["nodes"],
  settings: {
    ...durations(15, 30),
    critical_after: setting("duration", ONE_NODE_GRACE_SECONDS, "How long it may be down with its only node before it is critical."),
  },
  measure: ({ availability }) => anyOf(availability.impaired.filter(({ kind }) => kind !== "at-risk").length),
  judge(facts, { valuesOn }) {
    const { availability, nodes } = facts;
    const lost = lostNodes(nodes).length;
    // A node can be back before its queues have been read again.
    const isJustBack = lost === 0 && within(MEMBERSHIP_LAG_SECONDS, nodes.changedAt, facts.now);
    return availability.impaired
      .filter(({ kind }) => kind !== "at-risk")
      .map((queue) => {
        const subject = queueSubject(queue);
        const onlyItsNodeLost = !nodes.current || ((lost === 1 || isJustBack) && queue.missing.length === 1);
        const withItsNode = queue.kind === "down" && queue.members.length <= 1 && onlyItsNodeLost;
        const mayBeRestart = withItsNode && secondsSince(queue.since, facts) < valuesOn(subject).critical_after;
        const alreadySo = queue.inherited && isLeftover(queue, lost);
        return { subject, verdict: breach(mayBeRestart ? "warning" : "critical", () => describe(queue), { alreadySo }) };
      });
  },
});

/** With every node running, it is what some earlier trouble left behind. Publishers that still wait on it raise their own alert. */
const isLeftover = ({ kind }: Impaired, lost: number): boolean => lost === 0 && kind !== "minority";

function describe({ name, kind, members, missing }: Impaired): Diagnosis {
  const stops = "It takes and delivers no messages.";
  if (kind === "minority") {
    const [online, needed] = [members.length - missing.length, majorityOf(members.length)];
    const counted = online < needed;
    return {
      cause: "majority-lost",
      title: `${name} has lost its majority`,
      summary: counted
        ? `It needs ${count(needed)} of its ${count(members.length)} members, and is without ${list(missing)}. ${stops}`
        : `The broker says that too few of its members are online. ${stops}`,
      timeLeft: null,
      nextStep: `Bring back ${counted ? list(missing) : "its members"}. The queue resumes by itself, with every confirmed message.`,
      figures: counted ? [{ label: "Members online", value: count(online), threshold: count(needed) }] : [],
    };
  }
  const where = members.length > 0 ? list(members) : "its node";
  const nodeLost = missing.length > 0 && members.length === 1;
  return {
    cause: `queue-${kind}`,
    title: kind === "crashed" ? `${name} has crashed` : `${name} is down`,
    summary: `${nodeLost ? `Its only copy is on ${where}, which is away.` : `It is not running on ${where}.`} ${stops}`,
    timeLeft: null,
    nextStep: nodeLost
      ? `Bring back ${where}. A quorum queue would have stayed up.`
      : `Look for the cause in the log of ${where}, then restart that node. On a hosted broker, do both in your provider's console.`,
    figures: [],
  };
}
