import { Code } from "@/app/ui/copy";
import { known } from "@/app/ui/figures";
import { Panel, Stat, Stats } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { Empty } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { IncidentTally } from "@/lib/report/incidents";
import type { Headroom, Wait } from "@/lib/report/queues";
import type { WeeklyReport } from "@/lib/report/report";
import { describeNoise, hasWeekBefore } from "@/lib/report/wording";
import type { QueueRef } from "@/lib/store/rows/ids";
import { queuePath } from "@/lib/text/links";
import { nameInVhost } from "@/lib/text/names";
import { count, duration, percent, plural } from "@/lib/text/quantities";

const time = (seconds: number | null): string => known(seconds, (value) => duration(Math.round(value)));

const TALLIES: [label: string, value: (tally: IncidentTally) => string][] = [
  ["Opened", ({ total }) => count(total)],
  ["Critical", ({ critical }) => count(critical)],
  ["Acknowledged", ({ acknowledged }) => count(acknowledged)],
  ["Median to acknowledge", ({ secondsToAcknowledge }) => time(secondsToAcknowledge)],
  ["Median to recover", ({ secondsToRecover }) => time(secondsToRecover)],
];

export function Incidents(report: WeeklyReport) {
  const { incidents, weekBefore } = report;
  return (
    <Panel title="Incidents" note={incidents.stillOpen > 0 && `${count(incidents.stillOpen)} still open`}>
      <Stats>
        {TALLIES.map(([label, value]) => (
          <Stat key={label} label={label} value={value(incidents)} note={hasWeekBefore(report) && `Week before: ${value(weekBefore)}`} />
        ))}
      </Stats>
    </Panel>
  );
}

export function Noise({ noisiest }: WeeklyReport) {
  return (
    <Panel flush title="Noisiest rules">
      {noisiest.length === 0 && <Empty title="No rule fired three times on one subject" />}
      <ul className="divide-y">
        {noisiest.map((noisy, index) => (
          <li key={index} className="flex flex-col gap-2 px-4 py-3 wrap-anywhere">
            {describeNoise(noisy)}
            {noisy.change && <Code>{noisy.change.yaml}</Code>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

const queueLink = (queue: QueueRef) => (
  <Link href={queuePath(queue)} className="link wrap-anywhere">
    {nameInVhost(queue.name, queue.vhost)}
  </Link>
);

const lateness = ({ deadlineSeconds, latePeriods }: Wait) =>
  deadlineSeconds !== null && (
    <StateBadge state={latePeriods > 0 ? "critical" : "ok"}>{latePeriods > 0 ? `In ${plural(latePeriods, "period")}` : "Never"}</StateBadge>
  );

const WAIT_COLUMNS: Column<Wait>[] = [
  { header: "Queue", grows: true, cell: queueLink },
  { header: "Longest wait", numeric: true, cell: ({ longestSeconds }) => time(longestSeconds) },
  { header: "Deadline", numeric: true, cell: ({ deadlineSeconds }) => time(deadlineSeconds) },
  { header: "Late", from: "sm", cell: lateness },
];

export function Waits({ waits }: WeeklyReport) {
  return (
    <Panel flush title="Waits against deadlines" note="Estimated. A deadline is oldest-age.critical, and a period is 5 min">
      {waits.length > 0 ? (
        <Table label="Waits" columns={WAIT_COLUMNS} rows={waits} rowKey={queuePath} />
      ) : (
        <Empty title="No message waited a second, and no queue has a deadline" />
      )}
    </Panel>
  );
}

const HEADROOM_COLUMNS: Column<Headroom>[] = [
  {
    header: "Queue",
    grows: true,
    cell: (queue) => (
      <>
        {queueLink(queue)}
        <p className="text-xs text-muted">{queue.text}.</p>
      </>
    ),
  },
  { header: "Used", numeric: true, cell: ({ share }) => percent(share) },
];

export function Limits({ headroom }: WeeklyReport) {
  return (
    <Panel flush title="Running out of headroom">
      {headroom.length > 0 ? (
        <Table label="Headroom" columns={HEADROOM_COLUMNS} rows={headroom} rowKey={(queue) => queuePath(queue) + queue.limit} />
      ) : (
        <Empty title="No queue came near a limit that Thump knows of" />
      )}
    </Panel>
  );
}
