"use client";
import { count, plural } from "@/lib/text/quantities";
import type { IncidentList } from "./api/v1/incidents/item";
import type { QueueList } from "./api/v1/queues/item";
import { IncidentCard } from "./incidents/card";
import { Verdicts } from "./overview/clusters";
import { Connect } from "./overview/connect";
import { HiddenQueues } from "./overview/hidden-queues";
import { QueueTable } from "./queues/table";
import { useTeam } from "./shell/team";
import { useStatus } from "./shell/use-status";
import { OwnTroubles } from "./status/own-troubles";
import { Page, Panel } from "./ui/frame";
import { Link } from "./ui/link";
import { Loaded, useLive } from "./ui/live";
import { Empty } from "./ui/notice";

const MOST_INCIDENTS = 8;
const MOST_QUEUES = 10;

const seeAll = (href: string, label: string) => (
  <Link href={href} className="link text-xs text-soft">
    {label}
  </Link>
);

function OpenIncidents({ list: { total, items } }: { list: IncidentList }) {
  if (total === 0) return null;
  const rest = total > items.length && seeAll("/incidents?status=open", `All ${count(total)}`);
  return (
    <Panel flush title={plural(total, "open incident")} actions={rest}>
      <div className="divide-y">
        {items.map((incident) => (
          <IncidentCard key={incident.id} incident={incident} />
        ))}
      </div>
    </Panel>
  );
}

function NearestQueues({ list: { total, items }, someAreHidden }: { list: QueueList; someAreHidden: boolean }) {
  if (total === 0 && someAreHidden) return null;
  return (
    <Panel flush title="Queues nearest a threshold" actions={total > 0 && seeAll("/queues", `All ${plural(total, "queue")}`)}>
      {total > 0 ? <QueueTable queues={items} /> : <Empty title="No queues yet">Each one appears here seconds after it is declared.</Empty>}
    </Panel>
  );
}

export default function Overview() {
  const { query, clusters, stale } = useStatus();
  const team = useTeam();
  const incidents = useLive<IncidentList>("incidents", { team, limit: MOST_INCIDENTS });
  const queues = useLive<QueueList>("queues", { team, limit: MOST_QUEUES });
  const neverSeen = clusters.filter(({ problem, seenAt }) => problem && seenAt === null);
  const hiding = clusters.filter(({ problem, blindSpots }) => !problem && blindSpots.some(({ hidesQueues }) => hidesQueues));
  return (
    <Page title="Overview" lead={team && `Incidents and queues are those of ${team}.`}>
      <Loaded query={query}>
        {(status) => (
          <>
            <OwnTroubles status={status} />
            {clusters.length > 0 ? (
              <Verdicts clusters={clusters} stale={stale !== null} />
            ) : (
              <Empty title="Waiting for the first poll">It takes a few seconds once the worker runs.</Empty>
            )}
            {neverSeen.map((cluster) => (
              <Connect key={cluster.name} cluster={cluster} />
            ))}
            {hiding.map((cluster) => (
              <HiddenQueues key={cluster.name} cluster={cluster} />
            ))}
          </>
        )}
      </Loaded>
      {neverSeen.length < clusters.length && (
        <>
          <Loaded query={incidents}>{(list) => <OpenIncidents list={list} />}</Loaded>
          <Loaded query={queues}>{(list) => <NearestQueues list={list} someAreHidden={hiding.length > 0} />}</Loaded>
        </>
      )}
    </Page>
  );
}
