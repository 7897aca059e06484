import type { IncidentStatus } from "@/lib/engine/baselines/queue/state";
import type { AlertState } from "./alert-state";
import { CATCHING_UP } from "./incident";

const HEALTHY: IncidentStatus = { healthy: true, trouble: "none", critical: false };

/** Rules whose alerts say nothing of whether the queue's own cycle is healthy. */
const SYMPTOMS: readonly string[] = ["near-limit", "depth", "queue-silent", "quorum-at-risk"];
/** Causes under which nothing is broken: there is only more work than consumers. */
const LOAD_CAUSES: readonly string[] = ["traffic-rose", "under-capacity", CATCHING_UP];

/** The one value that goes back from this stage to the baselines, which learn nothing from an incident. */
export function incidentStatus({ active }: AlertState, key: string): IncidentStatus {
  const byRule = active[key];
  if (!byRule) return HEALTHY;
  const status = { ...HEALTHY };
  for (const [rule, { fired, alreadySo, clearSince }] of Object.entries(byRule)) {
    if (alreadySo || SYMPTOMS.includes(rule)) continue;
    // A wait for consumers is pending all day on a queue that is emptied each night.
    if (fired || rule !== "no-consumers") status.healthy = false;
    if (!fired || clearSince !== null) continue;
    if (status.trouble !== "fault") status.trouble = LOAD_CAUSES.includes(fired.cause) ? "load" : "fault";
    status.critical ||= fired.severity === "critical";
  }
  return status;
}
