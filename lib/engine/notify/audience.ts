import type { AlertMatch } from "@/lib/config/delivery";
import type { Policy } from "@/lib/config/policy";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";
import { mannerOf, tracksAlerts } from "./manner";
import { alertMatches } from "./match";
import { type Target, fallbackTargets, routedTargets } from "./routes";

export interface Addressed {
  alert: Alert;
  silenced: boolean;
  targets: Target[];
}

/**
 * Who each firing alert of an incident is for. Queue alerts that a cluster-wide cause explains are held back from their own
 * people: they go where the cause goes, and are silenced with it.
 */
export function address({ alerts, severity }: Incident, policy: Policy, silences: AlertMatch[]): Addressed[] {
  const isSilenced = (alert: Alert) => silences.some((match) => alertMatches(match, alert));
  const targetsOf = (alert: Alert) => routedTargets(policy, alert) ?? fallbackTargets(policy, alert);
  const isProgram = ({ receiver }: Target) => policy.receivers.some((one) => one.name === receiver && tracksAlerts(mannerOf(one)));
  const own = (alert: Alert) => ({ alert, targets: targetsOf(alert), silenced: isSilenced(alert) });

  const firing = alerts.filter(({ ended }) => !ended);
  const cause = alerts.find(({ subject }) => subject.kind !== "queue");
  if (!cause) return firing.map(own);

  // A cause is routed as the worst that it does.
  const atItsWorst = { ...cause, severity };
  const [targets, silenced] = [targetsOf(atItsWorst), isSilenced(atItsWorst)];
  return firing.map((alert) => {
    if (alert === cause) return { alert, targets, silenced };
    if (alert.subject.kind !== "queue") return own(alert);
    const also = targets.length > 0 ? (routedTargets(policy, alert)?.filter(isProgram) ?? []) : targetsOf(alert);
    return { alert, targets: [...targets, ...also], silenced: silenced || isSilenced(alert) };
  });
}
