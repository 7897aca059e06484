import type { IncidentList } from "@/app/api/v1/incidents/item";
import type { QueueItem } from "@/app/api/v1/queues/item";
import type { ServiceItem } from "@/app/api/v1/services/list";
import type { InstanceView } from "@/lib/engine/views/service-view";
import type { StoredChange } from "@/lib/store/changes";

/** Each list holds the first few: the worst queues, the newest changes and incidents. */
export interface ServiceDetail extends ServiceItem {
  instances: InstanceView[];
  queues: QueueItem[];
  changes: StoredChange[];
  incidents: IncidentList;
}
