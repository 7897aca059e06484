import { forgetCaches } from "./caches";
import { subjectKey } from "./rules/subject";
import type { EngineState } from "./state";

/**
 * For a worker that began without its store. `running` becomes the stored state, with its baselines and incidents, and keeps
 * those of its own incidents that the store knows nothing of. Gives the ids of the others, which are dropped.
 */
export function joinStates(running: EngineState, stored: EngineState): string[] {
  const [own, joined] = [running.alertState, stored.alertState];
  const dropped: string[] = [];
  for (const incident of own.incidents) {
    const firing = incident.alerts.filter(({ ended }) => !ended).map(({ rule, subject }) => ({ rule, key: subjectKey(subject) }));
    // A problem that seemed to predate Thump may only predate this process.
    if (incident.quiet || firing.some(({ key }) => Object.values(joined.active[key] ?? {}).some(({ fired }) => fired))) {
      dropped.push(incident.id);
      continue;
    }
    joined.incidents.push(incident);
    for (const { key, rule } of firing) {
      const active = own.active[key]?.[rule];
      if (active) (joined.active[key] ??= {})[rule] = active;
    }
    const logged = own.notificationLog.incidents[incident.id];
    if (logged) joined.notificationLog.incidents[incident.id] = logged;
  }
  Object.assign(running, stored);
  forgetCaches(running);
  return dropped;
}
