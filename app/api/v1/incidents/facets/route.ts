import { guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import type { IncidentFacets } from "@/app/api/v1/incidents/item";
import { type IncidentFacet, valuesOf } from "@/lib/store/alerting/incident-search";
import { listIncidents } from "@/lib/store/alerting/incidents";

const LATEST = 2000;

export const GET = guarded(async (): Promise<IncidentFacets> => {
  const alerts = (await listIncidents(await store(), { limit: LATEST })).items.flatMap((incident) => incident.alerts);
  const inUse = (facet: IncidentFacet) => [...new Set(alerts.flatMap((alert) => valuesOf(alert, facet)))].sort();
  return { team: inUse("team"), service: inUse("service"), vhost: inUse("vhost"), rule: inUse("rule") };
});
