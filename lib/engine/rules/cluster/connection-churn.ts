import { setting } from "@/lib/config/setting";
import { ANOMALY, allowedSeconds } from "@/lib/engine/baselines/cluster/traffic";
import { defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { type Diagnosis, usualRate } from "@/lib/engine/rules/description";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { type CounterRatio, usualOf } from "@/lib/signals/counter-ratio";
import { rate } from "@/lib/text/quantities";

export const connectionChurn = defineClusterRule({
  id: "connection-churn",
  scope: "cluster",
  about: "Connections or channels have started to open about as often as messages are published.",
  quantity: "Connections or channels opened",
  clearBecause: "they open no more often than usual, or far less often than messages are published",
  needs: ["overview", "settled"],
  settings: {
    ...durations(ANOMALY.floor, 60),
    at_least: setting("rate", 5, "Fewer openings than this never count."),
    share: setting("share", 0.5, "Openings as a share of publishes, from which they count."),
    warning: setting("rate", null, "The rate of openings at which it fires, in place of the two above and of what is learned."),
  },
  measure({ traffic: { connections, channels } }, { values: { at_least, share, warning } }) {
    const value = Math.max(connections.ratio?.perSecond?.part ?? 0, channels.ratio?.perSecond?.part ?? 0);
    const limit = warning ?? Math.max(at_least, (connections.ratio?.perSecond?.whole ?? 0) * share);
    return { unit: "rate", value, limit, setting: warning !== null ? "warning" : limit === at_least ? "at_least" : "share" };
  },
  judge(facts, { values: { at_least, share, warning }, firing }) {
    const { traffic } = facts;
    const subject = wholeCluster(facts);
    const leeway = firing(subject) ? 0.5 : 1;
    for (const noun of ["connections", "channels"] as const) {
      const { ratio } = traffic[noun];
      if (!ratio?.perSecond) continue;
      const { part: opened, whole: published } = ratio.perSecond;
      const bar = warning ?? (ratio.anomaly?.large ? Math.max(at_least, published * share) : Infinity);
      if (opened < bar * leeway) continue;
      const forSeconds = warning === null ? allowedSeconds(traffic[noun], facts.now) : undefined;
      return [{ subject, verdict: breach("warning", () => describe(noun, ratio, bar, facts.cluster), { forSeconds }) }];
    }
    return [];
  },
});

function describe(noun: "connections" | "channels", { perSecond, usualPart }: CounterRatio, bar: number, cluster: string): Diagnosis {
  const opened = rate(perSecond?.part ?? 0);
  const published = rate(perSecond?.whole ?? 0);
  const usual = usualRate(usualOf(usualPart));
  return {
    cause: noun === "connections" ? "connection-churn" : "channel-churn",
    title: `Clients of ${cluster} keep opening ${noun}`,
    summary:
      `New ${noun} open at ${opened}, against ${usual} usually, while messages are published at ${published}. ` +
      "Each costs the broker far more than a message.",
    timeLeft: null,
    nextStep: `Find the client that opens one for each message, or fails and retries in a loop, and have it keep its ${noun} open.`,
    figures: [
      { label: "Opened", value: opened, threshold: rate(bar) },
      { label: "Published", value: published },
    ],
  };
}
