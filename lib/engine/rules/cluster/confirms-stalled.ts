import { setting } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { lostNodes } from "@/lib/engine/observe/cluster/nodes";
import { type Publisher, publisherName } from "@/lib/engine/observe/cluster/publishers";
import { type Finding, defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { keyOf } from "@/lib/text/keys";
import { count, duration, list, percent, plural } from "@/lib/text/quantities";

const NEAR_WINDOW = 0.9;
/** Two rounds of statistics and a poll's jitter: until then, a count that stands still may only be old. */
const staleSeconds = (refreshSeconds: number): number => 2 * refreshSeconds + 2;

const waitedSeconds = ({ waitingSince, unroutable }: Publisher): number => (unroutable.at - (waitingSince ?? unroutable.at)) / 1000;

export const confirmsStalled = defineClusterRule({
  id: "confirms-stalled",
  scope: "cluster",
  about: "A channel has unconfirmed publishes and gets no confirm, or is near its confirm window.",
  quantity: "Longest wait for a confirm",
  clearBecause: "every publisher gets its confirms",
  needs: ["channels"],
  settings: {
    ...durations(10, 20),
    window: setting("count", null, `How many publishes a channel may leave unconfirmed. It warns at ${percent(NEAR_WINDOW)} of this.`),
  },
  measure: ({ publishers: { all, refreshSeconds } }) => ({
    unit: "duration",
    value: all.reduce((most, publisher) => Math.max(most, waitedSeconds(publisher)), 0),
    limit: staleSeconds(refreshSeconds),
    learnedFrom: "how often the broker renews a channel's figures",
  }),
  judge(facts, { values: { window } }) {
    const { all, refreshSeconds } = facts.publishers;
    // One finding for all of a client's channels, and the same one after it reconnects.
    const findings = new Map<string, Finding>();
    for (const publisher of all) {
      const { vhost, waitingSince, unconfirmed } = publisher;
      if (waitingSince === null) continue;
      const seconds = waitedSeconds(publisher);
      const stalled = seconds >= staleSeconds(refreshSeconds);
      const full = window !== null && (unconfirmed ?? 0) >= window * NEAR_WINDOW;
      // A lost node's channels are listed for a while yet, with their last figures.
      if (!(stalled || full) || lostNodes(facts.nodes).some(({ node }) => node.name === publisher.node)) continue;
      const subject = { kind: "publisher", vhost, name: publisher.label ?? publisher.host ?? publisher.name } as const;
      const key = keyOf(vhost, subject.name);
      if (stalled) {
        const more = { since: waitingSince, alreadySo: isLeftover(publisher, facts) };
        findings.set(key, { subject, verdict: breach("critical", () => describeStall(publisher, seconds, facts), more) });
      } else if (window !== null && !findings.has(key)) {
        findings.set(key, { subject, verdict: breach("warning", () => describeWindow(publisher, window)) });
      }
    }
    return [...findings.values()];
  },
});

/** It has stood idle since before Thump first connected, and no queue or node is in trouble. */
const isLeftover = ({ waitingSince, movedAt }: Publisher, { publishers, availability, nodes }: ClusterFacts): boolean =>
  waitingSince === publishers.firstReadAt && movedAt === null && availability.impaired.length === 0 && nodes.alarmAt === null;

function describeStall(publisher: Publisher, seconds: number, { availability }: ClusterFacts): Diagnosis {
  const waiting = publisher.unconfirmed ?? 0;
  const stopped = availability.impaired.filter(({ kind, vhost }) => kind !== "at-risk" && vhost === publisher.vhost);
  return {
    cause: "confirms-stalled",
    title: `${publisherName(publisher)} gets no confirms`,
    summary:
      `${plural(waiting, "message")} unconfirmed on channel ${publisher.name}, and no confirm for ${duration(seconds)}. ` +
      "They may not be stored.",
    timeLeft: null,
    nextStep:
      stopped.length > 0
        ? `It probably publishes to ${list(stopped.map(({ name }) => name))}, which stopped: bring that back first.`
        : "Check the queues that it publishes to for a lost majority, and their nodes for a stalled disk.",
    figures: [
      { label: "Unconfirmed", value: count(waiting) },
      { label: "No confirm for", value: duration(seconds) },
    ],
  };
}

function describeWindow(publisher: Publisher, window: number): Diagnosis {
  const waiting = count(publisher.unconfirmed ?? 0);
  return {
    cause: "confirm-window-full",
    title: `${publisherName(publisher)} is near its confirm window`,
    summary:
      `${waiting} of ${count(window)} publishes are unconfirmed on channel ${publisher.name}. ` +
      "With the window full, it publishes only as fast as confirms return.",
    timeLeft: null,
    nextStep: "Check the disks of, and the network between, the nodes that hold its queues. If they are well, widen the window.",
    figures: [{ label: "Unconfirmed", value: waiting, threshold: count(window) }],
  };
}
