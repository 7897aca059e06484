import type { AlertMatch } from "@/lib/config/delivery";
import type { Policy } from "@/lib/config/policy";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";
import { followsAlerts } from "./capabilities";
import { type Target, fallbackTargets, routedTargets } from "./routes";
import { silencesIn } from "./silence";

export interface RoutedAlert {
  alert: Alert;
  silenced: boolean;
  targets: Target[];
}

/**
 * Where each firing alert of an incident goes. Queue alerts under a cluster-wide cause go where the cause goes, so that the queues'
 * own teams are not woken. If the cause is silenced and they are not, they take their own routes.
 */
export function routeAlerts(incident: Incident, policy: Policy, silences: AlertMatch[]): RoutedAlert[] {
  const { alerts, severity } = incident;
  const isSilenced = silencesIn(incident, silences);
  const targetsOf = (alert: Alert) => routedTargets(policy, alert) ?? fallbackTargets(policy, alert);
  const isProgram = ({ receiver }: Target) => policy.receivers.some((one) => one.name === receiver && followsAlerts(one.capabilities));
  const own = (alert: Alert) => ({ alert, targets: targetsOf(alert), silenced: isSilenced(alert) });

  const firing = alerts.filter(({ ended }) => !ended);
  const cause = alerts.find(({ subject }) => subject.kind !== "queue");
  if (!cause) return firing.map(own);

  // The cause is routed at the incident's severity, which may be that of a symptom.
  const [targets, causeSilenced] = [targetsOf({ ...cause, severity }), isSilenced(cause)];
  return firing.map((alert) => {
    if (alert === cause) return { alert, targets, silenced: causeSilenced };
    if (alert.subject.kind !== "queue" || causeSilenced) return own(alert);
    const also = targets.length > 0 ? (routedTargets(policy, alert)?.filter(isProgram) ?? []) : targetsOf(alert);
    return { alert, targets: [...targets, ...also], silenced: isSilenced(alert) };
  });
}
