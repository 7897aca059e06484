import { adaptive, setting } from "@/lib/config/setting";
import { type QueueFacts, isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import { whyBehind } from "@/lib/engine/diagnose/backlog-cause";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { recentFlow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { count, percent } from "@/lib/text/quantities";

const NEAR_FULL = 0.95;
const RECOVERY = 0.85;
const HOLD_SECONDS = 300;

const ratioOf = ({ ceiling, sample }: QueueFacts): number | null =>
  ceiling && ceiling < Infinity ? Math.min(1, sample.unacked / ceiling) : null;

/** Full consumers are only busy ones, unless a backlog stands behind them and is not going down. */
function holdsWorkUp({ activity, sample }: QueueFacts, firing: boolean): boolean {
  if (sample.ready < SMALLEST_BACKLOG) return false;
  const flow = recentFlow(activity.window.samples, HOLD_SECONDS / 2);
  return firing || !flow || -flow.gained <= Math.sqrt(flow.arrived + flow.departed);
}

export const unackedSaturation = defineQueueRule({
  id: "unacked-saturation",
  about: "Consumers stay at their prefetch limit.",
  roles: ["work"],
  settings: {
    ...holds(HOLD_SECONDS, 30),
    warning: adaptive(
      "share",
      NEAR_FULL,
      "Unacked as a share of summed prefetch. If not set, 95%, and only while a backlog stands that is not shrinking.",
    ),
    critical: setting("share", null, "The share that is critical."),
  },
  judge(facts, { warning, critical }, firing) {
    if (facts.consumers === null && facts.queue.consumers !== 0) return unknown("the broker did not list consumers");
    const ratio = ratioOf(facts);
    const configured = warning ?? critical;
    const threshold = configured ?? NEAR_FULL;
    if (ratio === null || ratio < threshold * (firing ? RECOVERY : 1)) return clear();
    if (configured === null && !holdsWorkUp(facts, firing)) return clear();
    return breach(
      critical !== null && ratio >= critical ? "critical" : "warning",
      () =>
        diagnose(facts, {
          ...whyBehind(facts),
          what: "has consumers that can take no more",
          figures: [
            {
              label: "Unacked",
              value: `${count(facts.sample.unacked)} of ${count(facts.ceiling ?? 0)} (${percent(ratio)})`,
              threshold: percent(threshold),
            },
          ],
        }),
      configured === null ? { holdSeconds: Math.max(HOLD_SECONDS, facts.limits.drainInterval * 2), alreadySo: isAlreadySo(facts) } : {},
    );
  },
  gauge(facts, { warning, critical }) {
    const value = facts.role === "stream" ? null : ratioOf(facts);
    const none = facts.consumers === null ? "the broker did not list consumers" : "no manual-ack consumers";
    const note = value === null ? (facts.ceiling === Infinity ? "unlimited prefetch" : none) : null;
    return { unit: "share", value, warning: warning ?? (critical === null ? NEAR_FULL : null), critical, note };
  },
});
