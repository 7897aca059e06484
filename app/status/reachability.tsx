import type { Status } from "@/app/api/v1/status/status";
import { Ago, UNKNOWN } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Notice } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { list } from "@/lib/text/quantities";
import { Fact, Facts } from "./facts";
import { Fix } from "./fix";
import { Polling } from "./polling";
import { Unseen } from "./unseen";

/** What Thump can and cannot see of one cluster, and the line that mends it. */
export function Reachability({ cluster }: { cluster: Status["clusters"][number] }) {
  const { name, overview, seenAt, problem, blindSpots, polling } = cluster;
  return (
    <Panel title={`Cluster ${name}`} actions={!problem && blindSpots.length === 0 && <StateBadge state="ok">No blind spots</StateBadge>}>
      <div className="flex flex-col gap-3">
        <Facts>
          <Fact label="RabbitMQ version">{overview?.version ?? UNKNOWN}</Fact>
          <Fact label="Address">{overview?.managementUrl ?? UNKNOWN}</Fact>
          <Fact label="User and permissions">
            {overview?.user ? `${overview.user.name}: ${list(overview.user.tags) || "no tags"}` : UNKNOWN}
          </Fact>
          <Fact label="Queues last seen">{seenAt === null ? "Never" : <Ago at={seenAt} />}</Fact>
          {polling && <Polling polling={polling} />}
        </Facts>
        <Unseen cluster={cluster} />
        {blindSpots.map(({ id, message, fix, hidesQueues, rulesOff, rulesLimited = [] }) => (
          <Notice key={id} state={hidesQueues ? "warning" : "unknown"} title={message}>
            {rulesOff.length > 0 && <p>This switches off {list(rulesOff, Infinity)}.</p>}
            {rulesLimited.length > 0 && <p>It limits what {list(rulesLimited, Infinity)} can see.</p>}
            <Fix fix={fix} />
          </Notice>
        ))}
      </div>
    </Panel>
  );
}
