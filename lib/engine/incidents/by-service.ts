/** Finds the incident that a queue's alert belongs to because of the service behind the queue. */
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { holdsUp } from "@/lib/engine/observe/services/chain";
import { nameKey } from "@/lib/engine/observe/services/state";
import { subjectKey } from "@/lib/engine/rules/subject";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { addTo } from "@/lib/text/grouping";
import type { Alert, Incident } from "./incident";

/** Queues fail together if they begin to within this time. */
const TOGETHER_MS = 2 * DEPLOY_SECONDS * 1000;

/** What a queue shows when its consumers wait on something further along. */
const HELD_UP = ["stuck-consumer", "depth-growth"];

const beganTogether = (one: Alert, other: Alert): boolean => Math.abs(one.since - other.since) <= TOGETHER_MS;

/** The alerts that are firing on queues, indexed so that a storm is grouped in linear time. */
export class ServiceGroups {
  private readonly byService = new Map<string, { alert: Alert; incident: Incident }[]>();
  private readonly leads: { alert: Alert; incident: Incident }[] = [];

  constructor(private readonly facts: ClusterFacts) {}

  add(alert: Alert, incident: Incident): void {
    // An incident with a cause in the cluster has its own rules for what joins it.
    if (alert.ended || alert.subject.kind !== "queue" || incident.alerts[0].subject.kind !== "queue") return;
    for (const service of alert.services ?? []) addTo(this.byService, service, { alert, incident });
    if (alert === incident.alerts[0]) this.leads.push({ alert, incident });
  }

  incidentFor(alert: Alert): Incident | undefined {
    return this.ofSameService(alert) ?? this.alongChain(alert);
  }

  /** The quiet queues of a service that has gone show it only once work arrives, however much later. */
  private ofSameService(alert: Alert): Incident | undefined {
    for (const name of alert.services ?? []) {
      const hasGone = alert.rule === "no-consumers" && typeof this.facts.services.byName[nameKey(name)]?.leftAt === "number";
      const found = this.byService
        .get(name)
        ?.find(({ alert: other, incident }) => other.rule === alert.rule && !incident.quiet && (hasGone || beganTogether(other, alert)));
      if (found) return found.incident;
    }
    return undefined;
  }

  /** The upstream queue may fire before the one that holds it up, or after. A storm is too large to be a chain. */
  private alongChain(alert: Alert): Incident | undefined {
    if (this.leads.length > 50) return undefined;
    const isChained = (other: Alert): boolean =>
      beganTogether(alert, other) && (this.isBehind(alert, other) || this.isBehind(other, alert));
    return this.leads.find(({ alert: other, incident }) => !incident.quiet && isChained(other))?.incident;
  }

  private isBehind(downstream: Alert, upstream: Alert): boolean {
    const { services, queueStates } = this.facts;
    const queue = queueStates.queues[subjectKey(downstream.subject)];
    if (!queue || !HELD_UP.includes(upstream.rule) || upstream.diagnosis.cause === "traffic-rose") return false;
    return (upstream.services ?? []).some((name) => {
      const service = services.byName[nameKey(name)];
      return service !== undefined && holdsUp(service, queue);
    });
  }
}
