import { Code } from "@/app/ui/copy";
import { known } from "@/app/ui/figures";
import { Panel, Stat, Stats } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { Empty } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { Headroom, Wait } from "@/lib/report/queues";
import type { WeeklyReport } from "@/lib/report/report";
import { describeNoise } from "@/lib/report/wording";
import type { QueueRef } from "@/lib/store/rows/ids";
import { queuePath } from "@/lib/text/links";
import { count, duration, percent, plural } from "@/lib/text/quantities";

const time = (seconds: number | null): string => known(seconds, (value) => duration(Math.round(value)));

export function Incidents({ incidents: now, weekBefore: before }: WeeklyReport) {
  return (
    <Panel title="Incidents" note={now.stillOpen > 0 && `${count(now.stillOpen)} still open`}>
      <Stats>
        <Stat label="Opened" value={count(now.total)} note={`Week before: ${count(before.total)}`} />
        <Stat label="Critical" value={count(now.critical)} note={`Week before: ${count(before.critical)}`} />
        <Stat label="Acknowledged" value={count(now.acknowledged)} note={`Week before: ${count(before.acknowledged)}`} />
        <Stat
          label="Median to acknowledge"
          value={time(now.secondsToAcknowledge)}
          note={`Week before: ${time(before.secondsToAcknowledge)}`}
        />
        <Stat label="Median to recover" value={time(now.secondsToRecover)} note={`Week before: ${time(before.secondsToRecover)}`} />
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
    {queue.name}
  </Link>
);

const lateness = ({ deadlineSeconds, latePeriods }: Wait) =>
  deadlineSeconds !== null && (
    <StateBadge state={latePeriods > 0 ? "critical" : "ok"}>{latePeriods > 0 ? plural(latePeriods, "period") : "Never"}</StateBadge>
  );

const WAIT_COLUMNS: Column<Wait>[] = [
  { header: "Queue", grows: true, cell: queueLink },
  { header: "Longest wait", numeric: true, cell: ({ longestSeconds }) => time(longestSeconds) },
  { header: "Deadline", numeric: true, cell: ({ deadlineSeconds }) => time(deadlineSeconds) },
  { header: "Late in", from: "sm", cell: lateness },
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
