import type { Capabilities } from "@/lib/config/policy";
import type { Ending } from "@/lib/engine/incidents/incident";
import type { Reason, Report } from "@/lib/engine/notify/message";

/** These notify nobody, so they give way to any other reason. The weakest is first. */
const QUIET: Reason[] = ["refresh", "updated", "acknowledged"];

export const isNews = ({ reason, ended }: Report): boolean => !ended && !QUIET.includes(reason);

const weightOf = (reason: Reason): number => (QUIET.includes(reason) ? QUIET.indexOf(reason) : QUIET.length);

function mergedReason({ reason: earlier }: Report, { reason: later, ended }: Report): Reason {
  if (ended) return earlier === "opened" ? "came-and-went" : later;
  return weightOf(earlier) > weightOf(later) ? earlier : later;
}

/** One report that leaves the receiver knowing what both would have. */
export function mergeReports(earlier: Report, later: Report, { people, pages }: Capabilities): Report {
  const merged = { ...later, reason: mergedReason(earlier, later), was: earlier.was ?? later.was };
  if (people || pages) return merged;
  const before = new Map(earlier.alerts.map((alert) => [alert.key, alert]));
  const alerts = later.alerts.map((alert) => {
    const was = before.get(alert.key)?.was ?? alert.was;
    before.delete(alert.key);
    return { ...alert, was: was === alert.severity ? undefined : was };
  });
  const endedEarlier = [...before.values()].filter(({ ended }) => ended);
  return { ...merged, alerts: [...alerts, ...endedEarlier] as Report["alerts"], alertCount: alerts.length + endedEarlier.length };
}

/** The report that ends whatever this one opened. */
export function endOf(report: Report, how: Ending, at: number): Report {
  const ended = { at, how };
  const alerts = report.alerts.map((alert) => ({ ...alert, ended: alert.ended ?? ended })) as Report["alerts"];
  return { ...report, reason: "ended", ended, alerts, others: undefined };
}
