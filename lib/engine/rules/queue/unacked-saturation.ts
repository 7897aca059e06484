import { adaptive, setting } from "@/lib/config/setting";
import { isShrinking, unusualWaitSeconds } from "@/lib/engine/baselines/queue/backlog";
import { type QueueFacts, waitOf } from "@/lib/engine/baselines/queue/facts";
import { UNKNOWN_DELAY_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, twoLevels } from "@/lib/engine/rules/verdict";
import { RECOVERY } from "@/lib/signals/baseline";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { count, percent } from "@/lib/text/quantities";

const NEAR_FULL = 0.95;

/** Full consumers are only busy ones, unless a backlog stands behind them, is not going down, and makes work wait longer than usual. */
const holdsWorkUp = (facts: QueueFacts, firing: boolean): boolean =>
  facts.sample.ready >= SMALLEST_BACKLOG && (firing || (!isShrinking(facts) && waitOf(facts) >= unusualWaitSeconds(facts)));

export const unackedSaturation = defineQueueRule({
  id: "unacked-saturation",
  about: "Consumers stay at their prefetch limit.",
  quantity: "Prefetch used",
  roles: ["work"],
  needs: ["consumers"],
  // A channel-wide prefetch shows only on the channel.
  uses: ["channels"],
  settings: {
    ...durations(UNKNOWN_DELAY_SECONDS, 30),
    warning: adaptive(
      "share",
      NEAR_FULL,
      "Unacked as a share of summed prefetch. If not set, 95%, and only while a backlog stands that is not shrinking and makes work wait longer than usual.",
    ),
    critical: setting("share", null, "The share that is critical."),
  },
  measure({ ceiling, sample, role }, { values: { warning, critical } }) {
    const used = role !== "stream" && ceiling && ceiling < Infinity ? Math.min(1, sample.unacked / ceiling) : null;
    return twoLevels("share", used, warning ?? (critical === null ? NEAR_FULL : null), critical);
  },
  judge(facts, { value, limit }, { values: { warning, critical }, firing }) {
    const { ceiling, sample, limits } = facts;
    if (value === null || limit === null) return clear(ceiling === Infinity ? "unlimited prefetch" : "no manual-ack consumers");
    if (value < limit * (firing ? RECOVERY : 1)) return clear("its consumers have room for more");
    const isConfigured = (warning ?? critical) !== null;
    if (!isConfigured && !holdsWorkUp(facts, firing)) return clear("its consumers are busy, but no unusual backlog stands behind them");
    return breach(
      critical !== null && value >= critical ? "critical" : "warning",
      () => ({
        what: "has consumers that can take no more",
        figures: [
          { label: "Unacked", value: `${count(sample.unacked)} of ${count(ceiling ?? 0)} (${percent(value)})`, threshold: percent(limit) },
        ],
      }),
      isConfigured ? {} : { forSeconds: Math.max(UNKNOWN_DELAY_SECONDS, limits.drainInterval * 2), alreadySo: isAlreadySo(facts) },
    );
  },
});
