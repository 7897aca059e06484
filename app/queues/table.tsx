"use client";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { QueueItem } from "@/app/api/v1/queues/item";
import { useStatus } from "@/app/shell/use-status";
import { Figure } from "@/app/ui/figures";
import { Link } from "@/app/ui/link";
import { StateIcon } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { CoreRule } from "@/lib/engine/views/queue-view";
import type { QUEUE_SORTS } from "@/lib/store/views/queues";
import { queuePath } from "@/lib/text/links";
import { rate } from "@/lib/text/quantities";
import { GaugeCell } from "./gauge";
import { Sparkline } from "./sparkline";

export type Sort = keyof typeof QUEUE_SORTS;

function Name({ queue }: { queue: QueueItem }) {
  const { clusters } = useStatus();
  const place = [clusters.length > 1 && queue.cluster, queue.vhost !== "/" && queue.vhost, queue.team, queue.role !== "work" && queue.role]
    .filter(Boolean)
    .join(" · ");
  return (
    <Link href={queuePath(queue)} data-row className="group flex items-center gap-2 py-1">
      <StateIcon state={queue.state} />
      {/* Long names tend to differ only at the end, so nothing is cut off. */}
      <span className="min-w-0 flex-wrap items-baseline gap-x-2 wrap-anywhere sm:flex">
        <span className="block font-medium group-hover:underline">{queue.name}</span>
        <span className="block text-xs text-muted">{place}</span>
      </span>
    </Link>
  );
}

const gauge = (rule: CoreRule) => ({ numeric: true, cell: (queue: QueueItem) => <GaugeCell queue={queue} rule={rule} /> });

const COLUMNS: (Column<QueueItem> & { sort?: Sort })[] = [
  { header: "Queue", sort: "name", grows: true, cell: (queue) => <Name queue={queue} /> },
  { header: "Last 30 min", from: "lg", cell: ({ sparkline }) => <Sparkline values={sparkline} /> },
  { header: "Waiting", sort: "ready", numeric: true, cell: ({ ready }) => <Figure value={ready} /> },
  { header: "In", sort: "in", numeric: true, from: "sm", cell: ({ inPerSecond }) => <Figure value={inPerSecond} word={rate} /> },
  {
    header: "Out",
    sort: "out",
    numeric: true,
    from: "sm",
    cell: ({ outPerSecond }) => <Figure value={outPerSecond} word={rate} />,
  },
  { header: "Consumers", sort: "consumers", numeric: true, from: "xl", cell: ({ consumers }) => <Figure value={consumers} /> },
  { header: "Growth", from: "lg", ...gauge("depth-growth") },
  { header: "Prefetch used", from: "lg", ...gauge("unacked-saturation") },
  { header: "Oldest", sort: "age", ...gauge("oldest-age") },
  { header: "Dead letters", sort: "deadLetters", from: "sm", ...gauge("dead-letter-rate") },
];

export const SORTS: Sort[] = ["badness", "unacked", ...COLUMNS.flatMap(({ sort }) => sort ?? [])];

interface Sorting {
  sort: Sort;
  ascending: boolean;
  onSort(sort: Sort): void;
}

function sortable(column: (typeof COLUMNS)[number], { sort, ascending, onSort }: Sorting): Column<QueueItem> {
  const own = column.sort;
  if (!own) return column;
  const Arrow = ascending ? ArrowUp : ArrowDown;
  return {
    ...column,
    sorted: own === sort ? (ascending ? "ascending" : "descending") : undefined,
    header: (
      <button
        type="button"
        onClick={() => onSort(own)}
        className={`inline-flex h-7 items-center gap-1 hover:text-ink ${own === sort ? "text-ink" : ""}`}
      >
        {column.header}
        {own === sort && <Arrow className="size-3" />}
      </button>
    ),
  };
}

export function QueueTable({ queues, sorting }: { queues: QueueItem[]; sorting?: Sorting }) {
  return (
    <Table
      label="Queues"
      columns={sorting ? COLUMNS.map((column) => sortable(column, sorting)) : COLUMNS}
      rows={queues}
      rowKey={queuePath}
    />
  );
}
