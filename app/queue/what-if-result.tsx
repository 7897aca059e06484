"use client";
import type { WhatIfAnswer } from "@/app/api/v1/what-if/answer";
import { Code } from "@/app/ui/copy";
import { Moment, roughly } from "@/app/ui/figures";
import { Tag } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { StateIcon } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import { type Change, compare, itemOf } from "@/lib/replay/compare";
import type { IncidentOutcome } from "@/lib/replay/outcome";
import { incidentDetail, tally } from "@/lib/replay/wording";
import type { QueueRef } from "@/lib/store/rows/ids";
import { count } from "@/lib/text/quantities";

const MOST_ROWS = 50;

const COLUMNS: Column<Change<IncidentOutcome>>[] = [
  { header: "Change", cell: ({ change }) => <Tag>{change}</Tag> },
  { header: "Fired", cell: (change) => <Moment at={itemOf(change).openedAt} /> },
  {
    header: "Alert",
    grows: true,
    cell: (change) => (
      <span className="wrap-anywhere">
        <StateIcon state={itemOf(change).severity} /> {itemOf(change).title} <span className="text-muted">{incidentDetail(change)}</span>
      </span>
    ),
  },
];

/** YAML refuses a second `queues:` in one file. */
function Snippet({ yaml, queuesIn }: { yaml: string; queuesIn: string | null }) {
  return (
    <>
      <p className="text-soft wrap-anywhere">
        {queuesIn ? `To apply it, add this as the last entry under queues: in ${queuesIn}.` : "To apply it, add this to thump.yaml."}
      </p>
      <Code>{queuesIn ? yaml.replace("queues:\n", "") : yaml}</Code>
    </>
  );
}

function Difference({ before, after }: { before: WhatIfAnswer; after: WhatIfAnswer }) {
  const { incidents } = compare({ incidents: before.fired, messages: [] }, { incidents: after.fired, messages: [] });
  return (
    <>
      <p role="status" className="font-medium">
        Alerts in {roughly(after.to - after.from)} of history: {tally(before.fired.length, after.fired.length, incidents)}
      </p>
      {incidents.length > 0 && (
        <div className="rounded-md border">
          <Table label="What would change" columns={COLUMNS} rows={incidents.slice(-MOST_ROWS)} rowKey={(_, index) => String(index)} />
        </div>
      )}
      {incidents.length > MOST_ROWS && (
        <p className="text-xs text-muted">
          The latest {MOST_ROWS} of {count(incidents.length)}.
        </p>
      )}
      {after.yaml && <Snippet yaml={after.yaml} queuesIn={after.queuesIn} />}
    </>
  );
}

interface Props {
  queue: QueueRef;
  /** The loaded config's hash. It is in each address so that no answer is reused under another config. */
  config: string;
  since: string;
  threshold: string;
  /** Null until the threshold has been moved. The replay of the running config is fetched meanwhile. */
  value: string | null;
}

export function WhatIfResult({ queue, config, since, threshold, value }: Props) {
  const before = useLive<WhatIfAnswer>("what-if", { ...queue, config, since }, { refreshMs: false });
  // Both replays must cover the very same polls, or what happened between them would pass for a change.
  const span = before.data && { since: new Date(before.data.from).toISOString(), until: new Date(before.data.to).toISOString() };
  const after = useLive<WhatIfAnswer>(
    "what-if",
    { ...queue, config, ...span, threshold, value },
    { refreshMs: false, enabled: Boolean(span && value) },
  );
  if (!value) return null;
  return (
    <div aria-busy={after.isPlaceholderData} className="flex flex-col gap-3 aria-busy:opacity-60">
      <Loaded query={before}>{(was) => <Loaded query={after}>{(would) => <Difference before={was} after={would} />}</Loaded>}</Loaded>
    </div>
  );
}
