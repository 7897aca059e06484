import { setting } from "@/lib/config/setting";
import { linkName } from "@/lib/engine/observe/cluster/links";
import { type Finding, defineClusterRule, secondsSince } from "@/lib/engine/rules/cluster-rule";
import { type Diagnosis, sentence } from "@/lib/engine/rules/description";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import type { Link } from "@/lib/rabbitmq/snapshot";
import { duration } from "@/lib/text/quantities";

export const linkDown = defineClusterRule({
  id: "link-down",
  scope: "cluster",
  about: "A shovel or federation link is not running.",
  quantity: "Links down",
  clearBecause: "every shovel and federation link is running",
  needs: ["links"],
  settings: {
    // Links reconnect by themselves, by default every few seconds.
    ...durations(30, 30),
    critical_after: setting("duration", 600, "How long it may be down before it is critical."),
  },
  measure: ({ links }) => anyOf(links.all?.filter(({ link }) => !link.up).length ?? 0),
  judge(facts, { values: { critical_after } }) {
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
