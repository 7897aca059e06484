import type { Gap } from "@/lib/coverage/gaps";
import { count, duration, list, plural } from "@/lib/text/quantities";
import type { NoisyRule } from "./incidents";
import type { WeeklyReport } from "./report";

export function describeNoise({ rule, subject, times, change }: NoisyRule): string {
  const fired = `${rule} fired ${count(times)} times on ${subject.name || subject.cluster}.`;
  if (!change) return `${fired} Most lasted or needed somebody, so mend the cause.`;
  return `${fired} Waiting ${duration(change.forSeconds)} would have kept ${count(change.quiets)} quiet, and delays a real one as long.`;
}

/** A few lines for a message. `gaps` is null where coverage could not be worked out. */
export function summarise({ incidents, weekBefore, noisiest, waits, headroom }: WeeklyReport, gaps: Gap[] | null): string {
  const { total, critical, secondsToAcknowledge, secondsToRecover } = incidents;
  const late = waits.filter(({ latePeriods }) => latePeriods > 0);
  const unheard = gaps
    ?.filter(({ isSerious }) => isSerious)
    .map(
      ({ title, queues }) =>
        `${title} on ${list(
          queues.map(({ name }) => name),
          2,
        )}`,
    );
  const lines = [
    `${plural(total, "incident")}, ${count(critical)} critical; the week before had ${count(weekBefore.total)}.`,
    secondsToAcknowledge !== null && `Acknowledged in a median of ${duration(Math.round(secondsToAcknowledge))}.`,
    secondsToRecover !== null && `Recovered in a median of ${duration(Math.round(secondsToRecover))}.`,
    ...noisiest.slice(0, 2).map(describeNoise),
    late.length > 0 && `Past their deadline: ${list(late.map(({ name, longestSeconds }) => `${name} (${duration(longestSeconds)})`))}.`,
    headroom.length > 0 && `Short of headroom: ${list([...new Set(headroom.map(({ name }) => name))])}.`,
    unheard ? unheard.length > 0 && `Nobody would be paged if: ${unheard.slice(0, 3).join("; ")}.` : "Coverage could not be worked out.",
  ];
  return lines.filter(Boolean).join("\n");
}
