import type { Messages, MessagesInSpan } from "@/app/api/v1/queue/messages/messages";
import { Figure, Moment } from "@/app/ui/figures";
import { Stat } from "@/app/ui/frame";
import { Empty } from "@/app/ui/notice";
import { count } from "@/lib/text/quantities";

const DROPPED_BY: Record<keyof Messages["droppedBy"], string> = {
  reject: "rejected",
  deliveryLimit: "at the delivery limit",
  ttl: "expired",
  lengthLimit: "at the length limit",
};

const estimated = (messages: number): string => (messages > 0 ? `~${count(messages)}` : "0");

function droppedNote({ droppedBy }: Messages): string {
  const ways = Object.keys(DROPPED_BY) as (keyof typeof DROPPED_BY)[];
  return ways.flatMap((way) => (droppedBy[way] > 0 ? `${count(droppedBy[way])} ${DROPPED_BY[way]}` : [])).join(", ");
}

export function WhereMessagesWent({ from, messages }: MessagesInSpan) {
  if (!messages) return <Empty title="No messages were counted in this range">Try a more recent one.</Empty>;
  const { countedFrom, came, acked, retried, deadLettered, dropped, refused, purged, uncounted, unexplained } = messages;
  const estimate = (value: number) => <Figure value={value} word={estimated} />;
  return (
    <>
      <dl className="grid grid-cols-2 gap-x-6 gap-y-4 sm:grid-cols-4 xl:auto-cols-fr xl:grid-flow-col xl:grid-cols-none">
        <Stat label="Came" value={<Figure value={came} />} />
        <Stat label="Acked" value={<Figure value={acked} />} />
        {uncounted > 0 && <Stat label="Taken, uncounted" value={`≥ ${count(uncounted)}`} note="By clients with no counters" />}
        <Stat label="Retried" value={<Figure value={retried} />} note={retried > 0 && "Delivered again"} />
        <Stat label="Dead-lettered" value={estimate(deadLettered)} />
        <Stat label="Dropped" value={estimate(dropped)} note={droppedNote(messages)} />
        <Stat label="Refused" value={estimate(refused)} note={refused > 0 && "Never came"} />
        <Stat label="Purged" value={estimate(purged)} />
        <Stat label="Unexplained" value={estimate(unexplained)} note={unexplained > 0 && "Perhaps a TTL that publishers set"} />
      </dl>
      <p className="mt-3 text-xs text-muted">
        {countedFrom > from && (
          <>
            Counted from <Moment at={countedFrom} />.{" "}
          </>
        )}
        What came and has not left is still in the queue. Figures with ~ are worked out from counters and depth.
      </p>
    </>
  );
}
