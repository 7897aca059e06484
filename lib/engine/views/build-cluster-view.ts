import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { blindSpotView } from "./blind-spots";
import type { ClusterView, PublisherView } from "./cluster-view";
import type { Publishers } from "@/lib/engine/observe/cluster/publishers";
import type { Counted } from "@/lib/engine/baselines/cluster/traffic";

const MOST_PUBLISHERS = 200;

export function clusterView(facts: ClusterFacts, verdicts: ClusterView["verdicts"]): ClusterView {
  const { cluster, now, unsettled, reachability, nodes, replication, links, traffic, publishers } = facts;
  const ratesOf = ({ ratio }: Counted) => (reachability.overviewCurrent && !unsettled ? ratio?.perSecond : null);
  return {
    name: cluster,
    at: now,
    seenAt: reachability.seenAt,
    problem: reachability.problem,
    overview: reachability.overview,
    blindSpots: reachability.blindSpots.map(blindSpotView),
    nodes: nodes.current ? nodes.all.map(({ node }) => node) : null,
    links: links.current && links.all ? links.all.map(({ link }) => link) : null,
    replication: replication && !reachability.problem ? replication.sets : null,
    publishedPerSecond: ratesOf(traffic.unroutable)?.whole ?? null,
    unroutablePerSecond: ratesOf(traffic.unroutable)?.part ?? null,
    connectionsOpenedPerSecond: ratesOf(traffic.connections)?.part ?? null,
    channelsOpenedPerSecond: ratesOf(traffic.channels)?.part ?? null,
    publishers: publishers.current ? publisherViews(publishers) : [],
    verdicts,
  };
}

function publisherViews({ all, blocked }: Publishers): PublisherView[] {
  const blockedNames = new Set<string | null>(blocked.map(({ name }) => name));
  const troubled: PublisherView[] = [];
  const others: PublisherView[] = [];
  for (const { name, vhost, connection, label, host, confirms, unconfirmed, waitingSince, unroutable } of all) {
    const view = {
      channel: name,
      vhost,
      connection: label ?? connection,
      host,
      publishPerSecond: unroutable.perSecond?.whole ?? null,
      unroutablePerSecond: unroutable.perSecond?.part ?? null,
      confirms,
      unconfirmed,
      blocked: blockedNames.has(connection),
    };
    const waiting = waitingSince !== null && waitingSince < unroutable.at;
    (view.blocked || waiting || view.unroutablePerSecond ? troubled : others).push(view);
  }
  return [...troubled.sort(busiestFirst), ...others.sort(busiestFirst)].slice(0, MOST_PUBLISHERS);
}

const busiestFirst = (a: PublisherView, b: PublisherView): number => (b.publishPerSecond ?? 0) - (a.publishPerSecond ?? 0);
