import type { Gap } from "@/lib/coverage/gaps";
import type { QueueRef } from "@/lib/store/rows/ids";
import { nameInVhost } from "@/lib/text/names";
import { count, duration, list, plural } from "@/lib/text/quantities";
import type { NoisyRule } from "./incidents";
import type { WeeklyReport } from "./report";

export function describeNoise({ rule, subject, times, change }: NoisyRule): string {
  const fired = `${rule} fired ${count(times)} times on ${nameInVhost(subject.name || subject.cluster, subject.vhost)}.`;
  if (!change) return `${fired} Most lasted or needed somebody, so mend the cause.`;
  return `${fired} Waiting ${duration(change.forSeconds)} would have kept ${count(change.quiets)} quiet, and delays a real one as long.`;
}

/** A week that ended before Thump began to watch has no tally, which is not a tally of 0. */
export const hasWeekBefore = ({ from, watchedSince }: WeeklyReport): boolean => watchedSince !== null && watchedSince < from;

const named = ({ name, vhost }: QueueRef): string => nameInVhost(name, vhost);

/** A few lines for a message. `gaps` is null where coverage could not be worked out. */
export function summarise(report: WeeklyReport, gaps: Gap[] | null): string {
  const { incidents, weekBefore, noisiest, waits, headroom } = report;
  const { total, critical, secondsToAcknowledge, secondsToRecover } = incidents;
  const late = waits.filter(({ latePeriods }) => latePeriods > 0);
  const unheard = gaps?.filter(({ isSerious }) => isSerious).map(({ title, queues }) => `${title} on ${list(queues.map(named), 2)}`);
  const lines = [
    `${plural(total, "incident")}, ${count(critical)} critical${hasWeekBefore(report) ? `; the week before had ${count(weekBefore.total)}` : ""}.`,
    secondsToAcknowledge !== null && `Acknowledged in a median of ${duration(Math.round(secondsToAcknowledge))}.`,
    secondsToRecover !== null && `Recovered in a median of ${duration(Math.round(secondsToRecover))}.`,
    ...noisiest.slice(0, 2).map(describeNoise),
    late.length > 0 && `Past their deadline: ${list(late.map((wait) => `${named(wait)} (${duration(wait.longestSeconds)})`))}.`,
    headroom.length > 0 && `Short of headroom: ${list([...new Set(headroom.map(named))])}.`,
    unheard ? unheard.length > 0 && `Nobody would be paged if: ${unheard.slice(0, 3).join("; ")}.` : "Coverage could not be worked out.",
  ];
  return lines.filter(Boolean).join("\n");
}
