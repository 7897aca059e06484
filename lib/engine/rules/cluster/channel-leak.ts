import { setting } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { type OpenCount, gainOf, gainPerSecond, isLeaking } from "@/lib/engine/observe/services/open-count";
import type { Instance } from "@/lib/engine/observe/services/state";
import { type Finding, defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { subjectKey } from "@/lib/engine/rules/subject";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, duration, rate } from "@/lib/text/quantities";

const instancesOf = ({ services }: ClusterFacts): Instance[] => Object.values(services.instances);

export const channelLeak = defineClusterRule({
  id: "channel-leak",
  scope: "cluster",
  about: "A connection keeps opening channels and closes none.",
  quantity: "Most channels gained by one connection",
  clearBecause: "no connection keeps gaining channels",
  needs: ["channels", "settled"],
  uses: ["connections"],
  settings: {
    ...durations(0, DEPLOY_SECONDS),
    warning: setting(
      "count",
      100,
      "How many channels a connection must have gained, over at least a minute. A pool fills faster, and stops.",
    ),
  },
  measure: (facts, { values }) => ({
    unit: "count",
    value: instancesOf(facts).reduce((most, { channels }) => Math.max(most, gainOf(channels)), 0),
    limit: values.warning,
    setting: "warning",
  }),
  judge(facts, { values }) {
    // One finding for a service, from its connection with the most.
    const findings = new Map<string, Finding>();
    const leaking = instancesOf(facts).filter(({ channels }) => channels && isLeaking(channels, values.warning));
    for (const instance of leaking.sort((a, b) => gainOf(a.channels) - gainOf(b.channels))) {
      const { service, vhost, channels } = instance;
      const subject = { kind: "publisher", vhost, name: service } as const;
      if (channels)
        findings.set(subjectKey(subject), { subject, verdict: breach("warning", () => describe(instance, channels)), services: [service] });
    }
    return [...findings.values()];
  },
});

function describe({ service, title }: Instance, channels: OpenCount): Diagnosis {
  const { open, limit } = channels;
  const perSecond = gainPerSecond(channels);
  const left = limit === null ? null : limit - open;
  const atLimit =
    limit === null ? "Each takes memory on the broker." : "At its channel_max it can open no more, and whatever needs one fails.";
  return {
    cause: "channel-leak",
    title: `${service} is leaking channels`,
    summary: `The connection of ${title} has ${count(open)} channels open, and has been gaining ${rate(perSecond)}. ${atLimit}`,
    timeLeft:
      left === null
        ? null
        : left > 0
          ? `It reaches its limit of ${count(limit ?? 0)} in about ${duration(Math.round(left / perSecond))}.`
          : "It has reached its limit.",
    nextStep: "Restarting it buys time. Then have it close each channel after use, or keep one open for all its publishes.",
    figures: [{ label: "Channels", value: count(open), threshold: limit === null ? undefined : count(limit) }],
  };
}
