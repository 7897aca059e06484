import { setting } from "@/lib/config/setting";
import { linkName } from "@/lib/engine/observe/cluster/links";
import type { Diagnosis } from "@/lib/engine/incidents/incident";
import { type Finding, breach, holds, unknown } from "@/lib/engine/rules/verdict";
import type { Link } from "@/lib/rabbitmq/snapshot";
import { duration } from "@/lib/text/quantities";
import { defineClusterRule, secondsSince, sentence } from "@/lib/engine/rules/cluster-rule";
import { OF_LOST_CONSUMERS } from "./symptoms";

export const linkDown = defineClusterRule({
  id: "link-down",
  scope: "cluster",
  about: "A shovel or federation link is not running.",
  settings: {
    // Links reconnect by themselves, by default every few seconds.
    ...holds(30, 30),
    critical_after: setting("duration", 600, "How long it may be down before it is critical."),
  },
  judge(facts, { critical_after }) {
    if (!facts.links.current) return unknown("the broker does not list its shovels and federation links");
    const findings: Finding[] = [];
    for (const { link, downSince, inherited } of facts.links.all ?? []) {
      if (downSince === null) continue;
      const seconds = secondsSince(downSince, facts);
      const severity = inherited || seconds < critical_after ? "warning" : "critical";
      const verdict = breach(severity, () => describe(link, seconds), { alreadySo: inherited });
      findings.push({ subject: { kind: "link", vhost: link.vhost, name: linkName(link) }, verdict });
    }
    return findings;
  },
  explains(own, { rule, subject }, { links }) {
    if (subject.vhost !== own.vhost || !(OF_LOST_CONSUMERS.has(rule) || rule === "queue-silent")) return false;
    return links.all?.some(({ link }) => link.vhost === own.vhost && linkName(link) === own.name && link.queue === subject.name) ?? false;
  },
});

function describe(link: Link, seconds: number): Diagnosis {
  const reason = link.reason === null ? "" : ` The broker says: ${sentence(link.reason)}`;
  return {
    cause: "link-down",
    title: `The ${link.kind === "shovel" ? "shovel" : "federation link"} ${link.name} is down`,
    summary: `It has moved no messages${link.queue === null ? "" : ` for ${link.queue}`} in ${duration(seconds)}.${reason}`,
    timeLeft: null,
    nextStep: "Check that the broker at its other end is up, and that its address, user, vhost and queue or exchange are still right.",
    figures: [{ label: "Down for", value: duration(seconds) }],
  };
}
