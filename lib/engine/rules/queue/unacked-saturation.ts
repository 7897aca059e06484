import { adaptive, setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, twoLevels } from "@/lib/engine/rules/verdict";
import { recentFlow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { count, percent } from "@/lib/text/quantities";

const NEAR_FULL = 0.95;
const RECOVERY = 0.85;
const FOR_SECONDS = 300;

/** Full consumers are only busy ones, unless a backlog stands behind them and is not going down. */
function holdsWorkUp({ activity, sample }: QueueFacts, firing: boolean): boolean {
  if (sample.ready < SMALLEST_BACKLOG) return false;
  const flow = recentFlow(activity.window.samples, FOR_SECONDS / 2);
  return firing || !flow || -flow.gained <= Math.sqrt(flow.arrived + flow.departed);
}

export const unackedSaturation = defineQueueRule({
  id: "unacked-saturation",
  about: "Consumers stay at their prefetch limit.",
  quantity: "Prefetch used",
  roles: ["work"],
  needs: ["consumers"],
  // A channel-wide prefetch shows only on the channel.
  uses: ["channels"],
  settings: {
    ...durations(FOR_SECONDS, 30),
    warning: adaptive(
      "share",
      NEAR_FULL,
      "Unacked as a share of summed prefetch. If not set, 95%, and only while a backlog stands that is not shrinking.",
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
    if (!isConfigured && !holdsWorkUp(facts, firing)) return clear("its consumers are busy, but no backlog stands behind them");
    return breach(
      critical !== null && value >= critical ? "critical" : "warning",
      () => ({
        what: "has consumers that can take no more",
        figures: [
          { label: "Unacked", value: `${count(sample.unacked)} of ${count(ceiling ?? 0)} (${percent(value)})`, threshold: percent(limit) },
        ],
      }),
      isConfigured ? {} : { forSeconds: Math.max(FOR_SECONDS, limits.drainInterval * 2), alreadySo: isAlreadySo(facts) },
    );
  },
});
