import { addTo } from "@/lib/text/grouping";
import { escapeGlob } from "@/lib/config/glob";
import type { QueueMatch } from "@/lib/config/policy";
import type { QueueView } from "@/lib/engine/views/queue-view";

/** Queues that one entry covers. */
export interface Group {
  match: QueueMatch;
  queues: QueueView[];
}

/** "orders." of orders.eu, and "shard" of shard7. */
const stemOf = (name: string): string => /^.+?(?:[.\-_:/ ]|(?=\d))/su.exec(name)?.[0] ?? name;

function groupBy(queues: QueueView[], keyOf: (queue: QueueView) => unknown[]): QueueView[][] {
  const groups = new Map<string, QueueView[]>();
  for (const queue of queues) {
    const key = JSON.stringify(keyOf(queue));
    addTo(groups, key, queue);
  }
  return [...groups.values()];
}

const busyness = ({ queues }: Group): number =>
  queues.reduce((sum, { queue }) => sum + (queue.counters.publish ?? 0) + (queue.ready ?? 0) + 1, 0);

/** The work queues by vhost and by how their names start, busiest first. Thump needs no numbers for queues in other roles. */
export function groupQueues(views: QueueView[]): Group[] {
  const work = views.filter(({ role }) => role === "work" || role === "polled");
  const several = (key: "cluster" | "vhost"): boolean => views.some((view) => view[key] !== views[0]?.[key]);
  const [byCluster, byVhost] = [several("cluster"), several("vhost")];
  // "shard*" would also match the queues of "shard.": such stems join the shortest one that covers them.
  const shared = new Set(
    groupBy(work, ({ name }) => [stemOf(name)]).flatMap((alike) => (alike.length > 1 ? stemOf(alike[0]?.name ?? "") : [])),
  );
  const coveringStem = (name: string): string => {
    for (let length = 1; length < name.length; length++) if (shared.has(name.slice(0, length))) return name.slice(0, length);
    return stemOf(name);
  };

  return groupBy(work, ({ cluster, vhost, name }) => [cluster, vhost, coveringStem(name)])
    .map((queues): Group => {
      const { cluster, vhost, name } = queues[0] as QueueView;
      const match = {
        cluster: byCluster ? [escapeGlob(cluster)] : undefined,
        vhost: byVhost ? [escapeGlob(vhost)] : undefined,
        name: [queues.length > 1 ? `${escapeGlob(coveringStem(name))}*` : escapeGlob(name)],
      };
      return { match, queues };
    })
    .sort((a, b) => busyness(b) - busyness(a));
}
