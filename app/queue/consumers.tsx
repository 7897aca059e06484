import { Ago, Figure, UNKNOWN } from "@/app/ui/figures";
import { Panel, Tag } from "@/app/ui/frame";
import { Empty } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import type { ConsumerView, QueueView } from "@/lib/engine/views/queue-view";
import { count, rate } from "@/lib/text/quantities";

const MOST_SHOWN = 50;

function Who({ consumer: { connection, tag, host, stuck, active, manualAck } }: { consumer: ConsumerView }) {
  return (
    <div className="flex flex-wrap items-center gap-x-2" title={tag}>
      <span className="font-medium wrap-anywhere">{connection ?? tag}</span>
      {stuck && <StateBadge state="critical">Stuck</StateBadge>}
      {!active && <Tag>standby</Tag>}
      {!manualAck && <Tag>auto-ack</Tag>}
      <span className="w-full truncate text-xs text-muted @xl:hidden">{host}</span>
    </div>
  );
}

const COLUMNS: Column<ConsumerView>[] = [
  { header: "Connection", grows: true, cell: (consumer) => <Who consumer={consumer} /> },
  { header: "Host", from: "sm", cell: ({ host }) => host ?? UNKNOWN },
  {
    header: "Prefetch",
    numeric: true,
    from: "sm",
    cell: ({ prefetch }) => (prefetch === 0 ? "none" : <Figure value={prefetch} />),
  },
  { header: "Unacked", numeric: true, cell: ({ unacked }) => <Figure value={unacked} /> },
  { header: "Acks", numeric: true, from: "sm", cell: ({ ackPerSecond }) => <Figure value={ackPerSecond} word={rate} /> },
  {
    header: "Last progress",
    numeric: true,
    cell: ({ progressAt, unacked }) => (unacked === 0 ? "holds nothing" : progressAt === null ? UNKNOWN : <Ago at={progressAt} />),
  },
];

const LAG: Column<ConsumerView> = { header: "Behind by", numeric: true, cell: ({ lag }) => <Figure value={lag} /> };

export function Consumers({ view: { consumerViews, consumers, role } }: { view: QueueView }) {
  const shown = consumerViews.toSorted((one, other) => Number(other.stuck) - Number(one.stuck)).slice(0, MOST_SHOWN);
  const total = Math.max(consumerViews.length, consumers ?? 0);
  const note = `${total > shown.length ? `${count(shown.length)} of ${count(total)}. ` : ""}Unacked, acks and progress are those of each one's channel`;
  return (
    <Panel flush title="Consumers" note={shown.length > 0 && note}>
      {shown.length > 0 ? (
        <Table
          label="Consumers"
          columns={role === "stream" ? [...COLUMNS, LAG] : COLUMNS}
          rows={shown}
          rowKey={({ tag }, index) => `${index} ${tag}`}
        />
      ) : consumers === 0 ? (
        <Empty title="Nobody is consuming">
          {role === "work" ? "Messages wait here until a consumer connects." : `That is usual for a ${role} queue.`}
        </Empty>
      ) : (
        <Empty title="The broker has not listed them">If this lasts, the Status page says what Thump cannot see.</Empty>
      )}
    </Panel>
  );
}
