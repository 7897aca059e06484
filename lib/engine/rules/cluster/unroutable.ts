import { setting } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { type Loss, isBlamed, lossIn } from "@/lib/engine/baselines/cluster/routing-loss";
import { allowedSeconds, isNewPublisher } from "@/lib/engine/baselines/cluster/traffic";
import { wasAway } from "@/lib/engine/observe/cluster/nodes";
import { type Publisher, publisherName } from "@/lib/engine/observe/cluster/publishers";
import type { LostBinding } from "@/lib/engine/observe/cluster/routes";
import { type Finding, defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { type Diagnosis, usualRate } from "@/lib/engine/rules/description";
import { queueSubject } from "@/lib/engine/rules/subject";
import { breach, durations, unknown } from "@/lib/engine/rules/verdict";
import { type CounterRatio, usualOf } from "@/lib/signals/counter-ratio";
import { keyOf } from "@/lib/text/keys";
import { list, rate } from "@/lib/text/quantities";

/** With no binding gone and no less routed than before, it may be a job whose events nobody subscribes to. */
const NEW_FLOW_SECONDS = 600;

/** What is known against one subject. `publishers` is empty where only the cluster's totals show it. */
interface Case {
  subject: Finding["subject"];
  proof: Loss["proof"];
  bindings: Set<LostBinding>;
  publishers: Set<Publisher>;
}

export const unroutable = defineClusterRule({
  id: "unroutable",
  scope: "queue",
  about: "More publishes than usual match no binding, so the broker drops or returns them.",
  quantity: "Unroutable publishes",
  clearBecause: "no more publishes than usual match no binding",
  needs: ["overview", "settled"],
  uses: ["channels"],
  settings: {
    ...durations(5, 15),
    warning: setting("rate", null, "The rate of unroutable publishes from which it fires, in place of what is learned."),
  },
  measure({ traffic: { unroutable } }, { values }) {
    const usual = unroutable.ratio?.anomaly?.expectedPerSecond ?? (unroutable.ratio && usualOf(unroutable.ratio.usualPart));
    const learnedFrom = "the cluster's usual unroutable publishes";
    return {
      unit: "rate",
      value: unroutable.ratio?.perSecond?.part ?? null,
      limit: values.warning ?? usual,
      setting: "warning",
      learnedFrom,
    };
  },
  judge(facts, { values, firing, valuesOn }) {
    const { traffic, publishers, now } = facts;
    const { ratio } = traffic.unroutable;
    if (!ratio?.perSecond) return unknown("the broker gives no count of publishes");
    const cannotFollow = !publishers.current && publishers.all.some(({ unroutable }) => unroutable.anomaly);
    if (cannotFollow) return unknown("the broker does not list its channels");

    const cluster = wholeCluster(facts);
    const cases = casesIn(ratio, facts);
    // A publisher that reconnects has no history, so what is firing goes on for as long as the totals show it.
    const goesOn = ratio.anomaly !== null && !isBlamed(ratio.anomaly, now) && firing(cluster);
    if (cases.length === 0 && (goesOn || values.warning !== null)) cases.push(newCase(cluster, "none"));

    const findings: Finding[] = [];
    for (const found of cases) {
      const { warning } = valuesOn(found.subject);
      if (warning !== null && ratio.perSecond.part < warning) continue;
      const doubtful = warning === null && found.proof === "none";
      const more = doubtful ? { forSeconds: Math.max(NEW_FLOW_SECONDS, allowedSeconds(traffic.unroutable, now)) } : {};
      const severity = found.proof === "binding" && !wentWithItsNode(found, facts) ? "critical" : "warning";
      const verdict = breach(severity, () => describe(found, ratio, warning, facts), more);
      findings.push({ subject: found.subject, verdict });
    }
    return findings;
  },
});

/** A classic queue's bindings are away for as long as its node is, and how grave that is, `node-down` says. */
const wentWithItsNode = ({ bindings }: Case, { nodes }: ClusterFacts): boolean =>
  [...bindings].every(({ lastSeenAt, missedAt }) => nodes.all.some((record) => wasAway(record, lastSeenAt, missedAt)));

const newCase = (subject: Case["subject"], proof: Case["proof"]): Case => ({ subject, proof, bindings: new Set(), publishers: new Set() });

/** A case for each queue that has lost its binding, and one for the cluster with the strongest proof of the rest. */
function casesIn(totals: CounterRatio, facts: ClusterFacts): Case[] {
  const cases = new Map<string, Case>();
  const add = (loss: Loss, publisher: Publisher | null): void => {
    for (const binding of loss.proof === "binding" ? loss.bindings : [null]) {
      const subject =
        binding?.destinationKind === "queue" ? queueSubject({ vhost: binding.vhost, name: binding.destination }) : wholeCluster(facts);
      const key = subject.vhost === null ? "" : keyOf(subject.vhost, subject.name);
      const found = cases.get(key) ?? newCase(subject, loss.proof);
      if (binding) Object.assign(found, { proof: loss.proof }).bindings.add(binding);
      if (publisher) found.publishers.add(publisher);
      cases.set(key, found);
    }
  };
  for (const publisher of facts.publishers.all) {
    const loss = lossIn(publisher.unroutable, facts.routes, publisher.vhost);
    // Without proof, a rise has to be large for the whole cluster.
    if (loss && loss.proof !== "none") add(loss, publisher);
  }
  const overall = lossIn(totals, facts.routes, null);
  if (overall) add(overall, null);
  return [...cases.values()];
}

const unroutablePerSecond = ({ unroutable: { perSecond } }: Publisher): number => perSecond?.part ?? 0;

/** Those with unroutable publishes that have come, or changed, since shortly before the rise. */
function suspects({ anomaly }: CounterRatio, { publishers }: ClusterFacts): Publisher[] {
  const isNew = ({ unroutable, firstSeenAt }: Publisher): boolean =>
    !anomaly || unroutable.anomaly !== null || isNewPublisher(firstSeenAt, anomaly.since);
  return publishers.all.filter((publisher) => unroutablePerSecond(publisher) > 0 && isNew(publisher));
}

const bindingText = ({ source, destination, destinationKind, routingKey }: LostBinding): string =>
  `from exchange ${source} to ${destinationKind} ${destination}${routingKey === "" ? "" : ` with key ${routingKey}`}`;

const areDeleted = (bindings: Case["bindings"]): boolean => bindings.size > 0 && [...bindings].every(({ source }) => source === "");

function reasonFor({ proof, bindings }: Case): string {
  if (areDeleted(bindings))
    return `${list([...bindings].map(({ destination }) => destination))} was deleted just before, while it was being published to.`;
  const gone = list([...bindings].map(bindingText));
  if (gone) return `The binding${bindings.size > 1 ? "s" : ""} ${gone} went just before.`;
  return proof === "displaced" ? "Routed publishes fell by about as much, so these used to reach a queue." : "No binding was seen to go.";
}

function describe(found: Case, totals: CounterRatio, configured: number | null, facts: ClusterFacts): Diagnosis {
  const known = [...found.publishers];
  const named = (known.length > 0 ? known : suspects(totals, facts)).sort((a, b) => unroutablePerSecond(b) - unroutablePerSecond(a));
  const names = list([...new Set(named.map(publisherName))]);
  const ratios = known.length > 0 ? known.map((publisher) => publisher.unroutable) : [totals];
  const perSecond = ratios.reduce((sum, ratio) => sum + (ratio.perSecond?.part ?? 0), 0);
  const usual = ratios.reduce((sum, ratio) => sum + usualOf(ratio.usualPart), 0);
  const destinations = list([...new Set([...found.bindings].map(({ destination }) => destination))]);
  return {
    cause: "unroutable",
    title: destinations ? `Messages no longer reach ${destinations}` : `Messages from ${names || facts.cluster} reach no queue`,
    summary: [
      `Publishes that match no binding are dropped or returned at ${rate(perSecond)}, against ${usualRate(usual)} usually.`,
      `They come from ${names || "channels that Thump has not seen open"}.`,
      reasonFor(found),
    ].join(" "),
    timeLeft: null,
    nextStep: destinations
      ? `${areDeleted(found.bindings) ? "Declare the queue again" : "Restore the binding"}, and publish again what was dropped. If it went on purpose, stop the publisher or switch this rule off.`
      : "Check the publisher's exchange and routing key against the bindings. An alternate exchange would keep such messages.",
    figures: [{ label: "Unroutable", value: rate(perSecond), threshold: rate(configured ?? usual) }],
  };
}
