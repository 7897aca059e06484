import type { AlertMatch } from "@/lib/config/delivery";
import { matchesAny } from "@/lib/config/glob";
import type { Alert, Subject } from "@/lib/engine/incidents/incident";

const fits = (globs: string[] | undefined, value: string | null) => !globs || (value !== null && matchesAny(globs, value));

/** What has no queue, vhost, team or service fits no pattern for one, not even `*`. */
export function placeMatches(
  match: AlertMatch,
  { kind, cluster, vhost, name }: Subject,
  team: string | null,
  services: readonly string[] = [],
): boolean {
  return (
    (!match.service || services.some((service) => fits(match.service, service))) &&
    fits(match.queue, kind === "queue" ? name : null) &&
    fits(match.team, team) &&
    fits(match.vhost, vhost) &&
    fits(match.cluster, cluster)
  );
}

/** Every key that is given must fit. */
export function alertMatches(match: AlertMatch, { rule, subject, team, severity, services }: Alert): boolean {
  return (!match.severity || match.severity.includes(severity)) && fits(match.rule, rule) && placeMatches(match, subject, team, services);
}
