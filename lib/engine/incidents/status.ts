import type { AlertState } from "./alert-state";
import type { Situation } from "@/lib/engine/baselines/queue/learn";
import { LOAD_CAUSES } from "@/lib/engine/diagnose/backlog-cause";

const CALM: Situation = { calm: true, trouble: "none", critical: false };

/** Rules whose alerts say nothing of whether the queue's own cycle is healthy. */
const SYMPTOMS: readonly string[] = ["near-limit", "depth", "queue-silent", "quorum-at-risk"];

export function situationOf({ active }: AlertState, key: string): Situation {
  const byRule = active[key];
  if (!byRule) return CALM;
  const situation = { ...CALM };
  for (const [rule, { fired, alreadySo, clearSince }] of Object.entries(byRule)) {
    if (alreadySo || SYMPTOMS.includes(rule)) continue;
    // A wait for consumers is pending all day on a queue that is emptied each night.
    if (fired || rule !== "no-consumers") situation.calm = false;
    if (!fired || clearSince !== null) continue;
    if (situation.trouble !== "fault") situation.trouble = LOAD_CAUSES.includes(fired.cause) ? "load" : "fault";
    situation.critical ||= fired.severity === "critical";
  }
  return situation;
}
