import { type Acknowledgement, silencedNow, silencesIn, stillHolds } from "@/lib/engine/notify/silence";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";
import { type Story, storyOf } from "@/lib/engine/incidents/story";
import { openAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { pendingExpectations } from "@/lib/store/alerting/feedback";
import type { Db } from "@/lib/store/database";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { currentSilences } from "@/lib/store/alerting/silences";
import type { IncidentFacet } from "@/lib/store/alerting/incident-search";

export interface IncidentItem extends Incident {
  /** `alerts` holds only the first of them: a lost node can explain thousands. */
  alertCount: number;
  /** The one in force now. */
  acknowledgement: Acknowledgement | null;
  /** Whether silences or maintenance windows cover every alert that is firing. */
  silenced: boolean;
  /** Who has said that it is expected. The worker ends it at its next poll. */
  expectedBy: string | null;
  story: Story;
}

export interface IncidentList {
  total: number;
  items: IncidentItem[];
}

/** Adds who is on each incident, and keeps its first alerts and any that are `wanted`. */
export async function itemsOf(
  db: Db,
  incidents: Incident[],
  mostAlerts: number,
  wanted?: (alert: Alert) => boolean,
): Promise<IncidentItem[]> {
  const now = Date.now();
  const acknowledgements = await openAcknowledgements(db);
  const expectations = await pendingExpectations(db);
  const quiet = silencedNow(await currentSilences(db, now), (await readLoadedConfig(db))?.policy.maintenance ?? [], now);
  return incidents.map((incident) => {
    const [lead, ...rest] = incident.alerts;
    return {
      ...incident,
      alerts: [lead, ...rest.filter((alert, index) => index + 1 < mostAlerts || wanted?.(alert))],
      alertCount: incident.alerts.length,
      story: storyOf(incident),
      acknowledgement: acknowledgements.findLast((given) => given.incident === incident.id && stillHolds(given, incident)) ?? null,
      expectedBy: expectations.get(incident.id) ?? null,
      silenced: !incident.ended && incident.alerts.filter(({ ended }) => !ended).every(silencesIn(incident, quiet)),
    };
  });
}

/** The values to filter by, from the latest incidents. */
export type IncidentFacets = Record<IncidentFacet, string[]>;
