import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { blindSpotView } from "./blind-spots";
import type { ClusterView, PublisherView } from "./cluster-view";
import type { Publishers } from "@/lib/engine/observe/cluster/publishers";
import type { Counted } from "@/lib/engine/baselines/cluster/traffic";
import { withoutLostNodes } from "@/lib/engine/observe/cluster/replication";
import { MOST_ROWS } from "./most-rows";

export function clusterView(facts: ClusterFacts, verdicts: ClusterView["verdicts"]): ClusterView {
  const { cluster, now, unsettled, reachability, nodes, replication, links, traffic, publishers } = facts;
  const ratesOf = ({ ratio }: Counted) => (reachability.overviewCurrent && !unsettled ? ratio?.perSecond : null);
  const listed = publisherViews(publishers);
  return {
    name: cluster,
    at: now,
    seenAt: reachability.seenAt,
    problem: reachability.problem,
    overview: reachability.overview,
    blindSpots: reachability.blindSpots.map(blindSpotView),
    nodes: nodes.current ? nodes.all.map(({ node }) => node) : null,
    links: links.current && links.all ? links.all.map(({ link }) => link) : null,
    replication: replication && withoutLostNodes(replication, nodes),
    publishedPerSecond: ratesOf(traffic.unroutable)?.whole ?? null,
    unroutablePerSecond: ratesOf(traffic.unroutable)?.part ?? null,
    connectionsOpenedPerSecond: ratesOf(traffic.connections)?.part ?? null,
    channelsOpenedPerSecond: ratesOf(traffic.channels)?.part ?? null,
    publishers: listed.slice(0, MOST_ROWS),
    publisherCounts: {
      total: publishers.current ? listed.length : null,
      blocked: publishers.blockedCurrent ? publishers.blocked.length : null,
    },
    verdicts,
  };
}

function publisherViews(publishers: Publishers): PublisherView[] {
  const all = publishers.current ? publishers.all : [];
  const blocked = publishers.blockedCurrent ? publishers.blocked : [];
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
  return [...troubled.sort(busiestFirst), ...blockedFromTheStart(blocked, all), ...others.sort(busiestFirst)];
}

/** A connection that opens during an alarm is blocked at its first publish, which the broker never counts. */
function blockedFromTheStart(blocked: Publishers["blocked"], counted: Publishers["all"]): PublisherView[] {
  if (blocked.length === 0) return [];
  const known = new Set(counted.map(({ connection }) => connection));
  const unknown = { publishPerSecond: null, unroutablePerSecond: null, confirms: null, unconfirmed: null };
  return blocked
    .filter(({ name }) => !known.has(name))
    .map(({ name, vhost, label, host }) => ({ channel: name, vhost, connection: label ?? name, host, ...unknown, blocked: true }));
}

const busiestFirst = (a: PublisherView, b: PublisherView): number => (b.publishPerSecond ?? 0) - (a.publishPerSecond ?? 0);
