import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { type Departure, nameKey } from "@/lib/engine/observe/services/state";
import { type Finding, defineClusterRule, secondsSince } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { subjectKey } from "@/lib/engine/rules/subject";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { duration, list, rate } from "@/lib/text/quantities";

/** Those after which a queue has missed too many messages for chance, and that did not end as the service's jobs usually do. */
function unusualDepartures(facts: ClusterFacts): Departure[] {
  const { departures, byName } = facts.services;
  return departures.filter(({ service, at, runSeconds, starved }) => {
    const isUsual = runSeconds <= 2 * (byName[nameKey(service)]?.longestRunSeconds ?? 0);
    return !isUsual && starved?.some(({ perSecond }) => perSecond * secondsSince(at, facts) >= SMALLEST_BACKLOG);
  });
}

export const publisherGone = defineClusterRule({
  id: "publisher-gone",
  scope: "cluster",
  about: "A client that published steadily has left, and the queues that it fed have had nothing since.",
  quantity: "Longest that a publisher has been gone",
  clearBecause: "no steady publisher has left a queue without messages",
  needs: ["queues", "settled"],
  settings: durations(1.5 * DEPLOY_SECONDS, 0),
  measure: (facts, { values }) => ({
    unit: "duration",
    value: Math.max(0, ...unusualDepartures(facts).map(({ at }) => secondsSince(at, facts))),
    limit: values.for,
    setting: "for",
  }),
  judge(facts) {
    // Replicas that leave together are one finding.
    const findings = new Map<string, Finding>();
    for (const departure of unusualDepartures(facts)) {
      const subject = { kind: "publisher", vhost: departure.vhost, name: departure.service } as const;
      const verdict = breach("warning", () => describe(departure, facts), { since: departure.at });
      findings.set(subjectKey(subject), { subject, verdict, services: [departure.service] });
    }
    return [...findings.values()];
  },
});

function describe({ service, connection = "", title, at, perSecond, runSeconds, starved }: Departure, facts: ClusterFacts): Diagnosis {
  const away = duration(Math.round(secondsSince(at, facts)));
  const queues = starved ?? [];
  const names = list(queues.map(({ name }) => name));
  const isConnected = nameKey(connection) in facts.services.instances;
  const check = isConnected
    ? `It is still connected. Restart it, and look for a "Channel error" in the broker's log, as for an exchange that does not exist.`
    : `Check that ${service} is running and can connect.`;
  return {
    cause: "publisher-gone",
    title: `${service} has stopped publishing`,
    summary:
      `It published ${rate(perSecond)} for ${duration(Math.round(runSeconds))}, until the ${isConnected ? "channel" : "connection"} of ${title} closed ${away} ago. ` +
      `${names} ${queues.length === 1 ? "has" : "have"} had nothing since.`,
    timeLeft: null,
    nextStep: `${check} If it is a job that has finished, nothing is wrong, and its next run will not warn.`,
    figures: [
      { label: "Gone for", value: away },
      { label: "Starved", value: names },
    ],
  };
}
