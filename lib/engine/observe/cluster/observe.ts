import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Availability, newAvailability, observeAvailability } from "./availability";
import { type Links, newLinks, observeLinks } from "./links";
import { type Nodes, lostNodes, newNodes, observeNodes, within } from "./nodes";
import { type Publishers, newPublishers, observePublishers } from "./publishers";
import { type Replication, replicationOf } from "./replication";
import { type Routes, forgetLost, newRoutes, observeRoutes } from "./routes";
import { type Reachability, newReachability, observeReachability } from "./reachability";
import { type Traffic, newTraffic, observeTraffic, totalsFell } from "@/lib/engine/baselines/cluster/traffic";

/** What the cluster rules remember between ticks: plain JSON. */
export interface ClusterMemory {
  reachability: Reachability;
  nodes: Nodes;
  availability: Availability;
  replication: Replication | null;
  routes: Routes;
  publishers: Publishers;
  traffic: Traffic;
  links: Links;
}

export interface ClusterFacts extends ClusterMemory {
  cluster: string;
  now: number;
  /** Queue totals cannot be trusted: a node hangs, or has only just left or come back. */
  unsettled: boolean;
}

/** Totals are sums over the nodes that answer, and take a few rounds of statistics to agree again. */
const SETTLE_SECONDS = 30;

export const newClusterMemory = (): ClusterMemory => ({
  reachability: newReachability(),
  nodes: newNodes(),
  availability: newAvailability(),
  replication: null,
  routes: newRoutes(),
  publishers: newPublishers(),
  traffic: newTraffic(),
  links: newLinks(),
});

export function observeCluster(memory: ClusterMemory, snapshot: Snapshot, now: number): ClusterFacts {
  const { reachability, nodes, availability, routes, publishers, traffic, links } = memory;
  observeReachability(reachability, snapshot, now);
  observeNodes(nodes, snapshot.nodes);
  // This is the only sign that a node has left where they are hidden, or where one that is split off still adds to the totals.
  if ((!nodes.current || lostNodes(nodes).length > 0) && totalsFell(traffic, snapshot.overview)) nodes.changedAt = now;
  const hanging = nodes.current && nodes.all.some(({ node }) => node.state === "unresponsive");
  const unsettled = hanging || within(SETTLE_SECONDS, nodes.changedAt, now);

  observeRoutes(routes, snapshot);
  observeAvailability(availability, snapshot.queues, nodes);
  const replication = (memory.replication = replicationOf(memory.replication, snapshot.queues, nodes));
  observePublishers(publishers, snapshot, routes);
  observeTraffic(traffic, snapshot.overview, { publishers: publishers.all, routes, unsettled });
  if (snapshot.overview.status === "seen" && !unsettled) forgetLost(routes, now);
  observeLinks(links, snapshot.links);
  return { reachability, nodes, availability, replication, routes, publishers, traffic, links, cluster: snapshot.cluster, now, unsettled };
}
