import { type Incident, alertKey } from "./incidents/incident";
import type { EngineState } from "./state";

/** Gives the new key of each alert, by its old one. Like the rest of this file, it works in place. */
export function renameIncident(
  incident: Pick<Incident, "cluster"> & { alerts: Pick<Incident["alerts"][0], "key" | "rule" | "subject">[] },
  cluster: string,
): Map<string, string> {
  incident.cluster = cluster;
  const keys = new Map<string, string>();
  for (const alert of incident.alerts) {
    alert.subject = { ...alert.subject, cluster };
    keys.set(alert.key, (alert.key = alertKey(alert.rule, alert.subject)));
  }
  return keys;
}

/** Carries a cluster's alerts, incidents and notification log over to its new name. Baselines hold no name. */
export function renameCluster(state: EngineState, cluster: string): EngineState {
  const { active, incidents, notificationLog } = state.alertState;
  state.cluster = cluster;
  for (const alert of Object.values(active).flatMap((byRule) => Object.values(byRule))) alert.subject = { ...alert.subject, cluster };
  for (const report of notificationLog.digests.flatMap(({ recoveries }) => recoveries)) renameIncident(report, cluster);
  for (const incident of incidents) {
    const keys = renameIncident(incident, cluster);
    const renamed = (key: string): string => keys.get(key) ?? key;
    const logged = notificationLog.incidents[incident.id];
    if (!logged) continue;
    logged.silenced = logged.silenced.map(renamed);
    for (const entry of logged.entries) {
      entry.alerts = Object.fromEntries(Object.entries(entry.alerts).map(([key, level]) => [renamed(key), level]));
    }
  }
  return state;
}
