/** Takes one poll into what is known of the cluster's nodes, replicas, routes, publishers and links. */
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Availability, newAvailability, observeAvailability } from "./availability";
import { type Links, newLinks, observeLinks } from "./links";
import { type Nodes, lostNodes, newNodes, observeNodes, within } from "./nodes";
import { type Publishers, newPublishers, observePublishers } from "./publishers";
import { type Reachability, newReachability, observeReachability } from "./reachability";
import { type Replication, replicationOf } from "./replication";
import { type Routes, newRoutes, observeRoutes } from "./routes";

export interface ClusterState {
  reachability: Reachability;
  nodes: Nodes;
  availability: Availability;
  replication: Replication | null;
  routes: Routes;
  publishers: Publishers;
  links: Links;
}

/** Totals are sums over the nodes that answer, and take a few rounds of statistics to agree again. */
const SETTLE_SECONDS = 30;
/** A smaller fall may be no more than an older reply, from another node behind a load balancer. */
const A_NODES_SHARE = 0.1;

export const newClusterState = (): ClusterState => ({
  reachability: newReachability(),
  nodes: newNodes(),
  availability: newAvailability(),
  replication: null,
  routes: newRoutes(),
  publishers: newPublishers(),
  links: newLinks(),
});

/** Whether the count of connections ever opened, a sum over the nodes that answer, has lost one of them. */
function totalsFell({ overview: before }: Reachability, overview: Snapshot["overview"]): boolean {
  const opened = overview.status === "seen" ? overview.value.connectionsOpened : null;
  return opened !== null && opened < (before?.connectionsOpened ?? 0) * (1 - A_NODES_SHARE);
}

export function observeCluster(state: ClusterState, snapshot: Snapshot, now: number): void {
  const { reachability, nodes, availability, routes, publishers, links } = state;
  observeNodes(nodes, snapshot.nodes);
  // This is the only sign that a node has left where they are hidden, or where one that is split off still adds to the totals.
  if ((!nodes.current || lostNodes(nodes).length > 0) && totalsFell(reachability, snapshot.overview)) nodes.changedAt = now;
  observeReachability(reachability, snapshot, now);
  observeRoutes(routes, snapshot);
  observeAvailability(availability, snapshot.queues, nodes);
  state.replication = replicationOf(state.replication, snapshot.queues, nodes);
  observePublishers(publishers, snapshot);
  observeLinks(links, snapshot.links);
}

/** Queue totals cannot be trusted: a node hangs, or has only just left or come back. */
export const isUnsettled = ({ nodes }: ClusterState, now: number): boolean =>
  (nodes.current && nodes.all.some(({ node }) => node.state === "unresponsive")) || within(SETTLE_SECONDS, nodes.changedAt, now);
