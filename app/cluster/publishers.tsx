import { Figure, UNKNOWN } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Empty } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { PublisherView } from "@/lib/engine/views/cluster-view";
import { rate } from "@/lib/text/quantities";

const MOST_SHOWN = 50;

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
    numeric: true,
    cell: ({ confirms, unconfirmed }) => (confirms ? <Figure value={unconfirmed} /> : <span className="text-muted">no confirms</span>),
  },
  { header: "Unroutable", numeric: true, cell: ({ unroutablePerSecond }) => <Figure value={unroutablePerSecond} word={rate} /> },
];

export function Publishers({ publishers }: { publishers: PublisherView[] }) {
  return (
    <Panel flush title="Publishers" note={publishers.length > 1 && "Troubled ones first, then the busiest"}>
      {publishers.length > 0 ? (
        <Table label="Publishers" columns={COLUMNS} rows={publishers.slice(0, MOST_SHOWN)} rowKey={({ channel }) => channel} />
      ) : (
        <Empty title="No publisher in sight">A channel appears here once the broker has counted a publish on it.</Empty>
      )}
    </Panel>
  );
}
