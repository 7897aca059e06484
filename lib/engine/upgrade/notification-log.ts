/** The notification log and the receivers of a policy, as release 0.1.0 stored them. */
import type { Capabilities, Policy } from "@/lib/config/policy";
import type { DigestState, IncidentLog, LogEntry, NotificationLog } from "@/lib/engine/notify/log";

export interface NotificationLog1 extends Pick<NotificationLog, "sequence" | "alreadySoAt"> {
  incidents: Record<string, Omit<IncidentLog, "entries"> & { told: (Omit<LogEntry, "deferred"> & { owed?: true })[] }>;
  paces: Omit<DigestState, "storms" | "exceptionsAt">[];
}

/** Each incident had a page of its own, known by the incident's id. */
export function upgradeNotificationLog({ incidents, paces, ...same }: NotificationLog1): NotificationLog {
  const logs = Object.entries(incidents).map(([id, { told, ...log }]): [string, IncidentLog] => [
    id,
    { ...log, entries: told.map(({ owed, ...entry }) => ({ ...entry, deferred: owed, page: id })) },
  ]);
  return { ...same, incidents: Object.fromEntries(logs), digests: paces.map((pace) => ({ ...pace, storms: [], exceptionsAt: [] })) };
}

/** Every other kind was read by people, and took no updates. */
const CAPABILITIES_1: Record<string, Capabilities> = {
  slack_bot: { people: true, updates: true },
  pagerduty: { pages: true, updates: true },
  webhook: { updates: true },
  alertmanager: { updates: true, forgets: true },
};

/** Today's passes through unchanged. */
export const upgradePolicy = (policy: Policy): Policy => ({
  ...policy,
  receivers: policy.receivers.map((one) => ({ ...one, capabilities: one.capabilities ?? CAPABILITIES_1[one.kind] ?? { people: true } })),
});
