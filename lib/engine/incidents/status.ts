import type { IncidentStatus } from "@/lib/engine/baselines/queue/state";
import { isFiring } from "@/lib/engine/rules/needs";
import type { AlertState } from "./alert-state";

/** Rules whose alerts say nothing of whether the queue's own cycle is healthy. */
const SYMPTOMS: readonly string[] = ["near-limit", "depth", "queue-silent", "quorum-at-risk"];

/** The one value that goes back from this stage to the baselines, which learn nothing from an incident. */
export function incidentStatus({ active }: AlertState, key: string): IncidentStatus {
  let status: IncidentStatus = "healthy";
  for (const rule in active[key]) {
    const alert = active[key][rule];
    if (!alert || alert.alreadySo || alert.expected || alert.keptOpen === "clear" || SYMPTOMS.includes(rule)) continue;
    if (isFiring(alert)) return "firing";
    // A wait for consumers is pending all day on a queue that is emptied each night.
    if (rule !== "no-consumers") status = "pending";
  }
  return status;
}
