import { Panel } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { withParams } from "@/app/ui/live";
import { StateBadge, StateIcon } from "@/app/ui/state";
import type { ReplicaSet } from "@/lib/engine/observe/cluster/replication";
import { queuePath } from "@/lib/text/links";
import { nameInVhost } from "@/lib/text/names";
import { count, plural } from "@/lib/text/quantities";

function Margin({ set: { members, online } }: { set: ReplicaSet }) {
  const spare = online.length - (Math.floor(members.length / 2) + 1);
  if (spare < 0) return <StateBadge state="critical">No majority</StateBadge>;
  if (members.length === 1) return <StateBadge state="off">Not replicated</StateBadge>;
  if (spare === 0) return <StateBadge state="warning">One more loss stops writes</StateBadge>;
  return <StateBadge state="ok">Survives losing {plural(spare, "member")}</StateBadge>;
}

export function Replication({ cluster, sets }: { cluster: string; sets: ReplicaSet[] }) {
  return (
    <Panel flush title="Quorum membership" note="Quorum queues and streams, by their members">
      <ul className="divide-y">
        {sets.map((set, index) => (
          <li key={index} className="flex flex-wrap items-center gap-x-6 gap-y-1 px-4 py-2.5 wrap-anywhere">
            <div className="min-w-0 flex-[1_1_20rem]">
              <p className="flex flex-wrap gap-x-4 font-medium">
                {set.members.map((member) => (
                  <span key={member}>
                    <StateIcon state={set.online.includes(member) ? "ok" : "critical"} /> {member}
                  </span>
                ))}
              </p>
              <p className="flex flex-wrap gap-x-3 text-xs/6 text-muted">
                {set.examples.map((queue) => (
                  <Link key={queuePath({ cluster, ...queue })} href={queuePath({ cluster, ...queue })} className="link">
                    {nameInVhost(queue.name, queue.vhost)}
                  </Link>
                ))}
                {set.queues > set.examples.length && (
                  <Link href={withParams("/queues", { cluster })} className="link">
                    and {count(set.queues - set.examples.length)} more
                  </Link>
                )}
              </p>
            </div>
            <Margin set={set} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
