import { Code } from "@/app/ui/copy";
import { Ago } from "@/app/ui/figures";
import { Panel, Tag } from "@/app/ui/frame";
import { StateBadge } from "@/app/ui/state";
import type { ReceiverHealth } from "@/lib/store/alerting/deliveries";
import { plural } from "@/lib/text/quantities";

function Condition({ receiver: { trouble, failing, lastSentAt } }: { receiver: ReceiverHealth }) {
  if (trouble)
    return (
      <StateBadge state={failing ? "critical" : "pending"}>
        {failing ? "Failing" : "Retrying"}; began <Ago at={trouble.since} />
      </StateBadge>
    );
  if (lastSentAt === null) return <StateBadge state="unknown">Nothing sent yet</StateBadge>;
  return (
    <StateBadge state="ok">
      Last sent <Ago at={lastSentAt} />
    </StateBadge>
  );
}

export function Receivers({ receivers }: { receivers: ReceiverHealth[] }) {
  if (receivers.length === 0) {
    return (
      <Panel title="Receivers">
        <p className="mb-2 text-soft">There are none, so incidents show only on this dashboard. Name some in thump.yaml, or start with:</p>
        <Code>SLACK_WEBHOOK_URL=https://hooks.slack.com/services/… thump start</Code>
      </Panel>
    );
  }
  return (
    <Panel
      flush
      title="Receivers"
      note={
        <>
          Try one with <code>thump notify-test</code>
        </>
      }
    >
      <ul className="divide-y">
        {receivers.map((receiver) => (
          <li key={receiver.name} className="flex flex-wrap items-center gap-x-2 px-4 py-2.5 wrap-anywhere">
            <span className="font-medium">{receiver.name}</span>
            <Tag>{receiver.kind}</Tag>
            <span className="mr-auto text-muted">{receiver.pending > 0 && `${plural(receiver.pending, "message")} waiting`}</span>
            <Condition receiver={receiver} />
            {receiver.trouble && <p className="w-full text-soft">{receiver.trouble.error}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
