import { useQueryState } from "nuqs";
import { parseAsPage } from "@/app/ui/address";
import { Figure, UNKNOWN } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Empty } from "@/app/ui/notice";
import { Pager, offsetOf } from "@/app/ui/pager";
import { StateBadge } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { ClusterView, PublisherView } from "@/lib/engine/views/cluster-view";
import { count, plural, rate } from "@/lib/text/quantities";

const COLUMNS: Column<PublisherView>[] = [
  {
    header: "Connection",
    grows: true,
    cell: ({ connection, channel, blocked }) => (
      <div className="flex flex-wrap gap-x-2" title={channel}>
        <span className="font-medium wrap-anywhere">{connection ?? channel}</span>
        {blocked && <StateBadge state="critical">Blocked</StateBadge>}
      </div>
    ),
  },
  { header: "Host", from: "sm", cell: ({ host }) => host ?? UNKNOWN },
  { header: "Vhost", from: "lg", cell: ({ vhost }) => vhost },
  { header: "Publishes", numeric: true, cell: ({ publishPerSecond }) => <Figure value={publishPerSecond} word={rate} /> },
  {
    header: "Unconfirmed",
    from: "sm",
    numeric: true,
    cell: ({ confirms, unconfirmed }) =>
      confirms === false ? <span className="text-muted">no confirms</span> : <Figure value={unconfirmed} />,
  },
  { header: "Unroutable", numeric: true, cell: ({ unroutablePerSecond }) => <Figure value={unroutablePerSecond} word={rate} /> },
];

type Props = Pick<ClusterView, "publishers" | "publisherCounts">;

function noteOf({ publishers: { length }, publisherCounts }: Props): string {
  const total = publisherCounts?.total ?? 0;
  const parts = [
    total > 0 && `${count(total)} in all`,
    publisherCounts?.blocked && `${plural(publisherCounts.blocked, "connection")} blocked`,
    publisherCounts?.total === null && length > 0 && "Thump cannot see the others",
    length > 1 && `${total > length ? `the first ${count(length)}: ` : ""}troubled ones first, then the busiest`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function Publishers({ publishers, publisherCounts }: Props) {
  const [page, setPage] = useQueryState("page", parseAsPage);
  const rows = publishers.slice(offsetOf(page), offsetOf(page + 1));
  return (
    <Panel flush title="Publishers" note={noteOf({ publishers, publisherCounts })}>
      {publishers.length > 0 ? (
        <Table label="Publishers" columns={COLUMNS} rows={rows} rowKey={({ channel }) => channel} />
      ) : publisherCounts?.total === null ? (
        <Empty title="Thump cannot see the publishers">The Status page says why, and how to mend it.</Empty>
      ) : (
        <Empty title="Nobody is publishing">A channel appears here once the broker has counted a publish on it.</Empty>
      )}
      <Pager page={page} total={publishers.length} onPage={(next) => void setPage(next)} />
    </Panel>
  );
}
