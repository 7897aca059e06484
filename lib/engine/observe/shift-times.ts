/** Moves every time that this stage remembers, when the clock is set. */
import { shiftCounterRatio } from "@/lib/signals/counter-ratio";
import { shiftTimes } from "@/lib/signals/timing";
import type { ClusterState } from "./cluster/observe";
import type { QueueStates } from "./queue/state";
import type { Services } from "./services/state";

export function shiftClusterState(state: ClusterState, byMs: number): void {
  const { reachability, nodes, availability, replication, routes, publishers, links } = state;
  shiftTimes(reachability, byMs, "seenAt", "unreachableSince", "allHiddenSince");
  shiftTimes(nodes, byMs, "changedAt", "alarmAt");
  for (const node of nodes.all) {
    shiftTimes(node, byMs, "changedAt", "lostAt", "leftAt");
    for (const sample of node.headroom.samples) sample.at += byMs;
  }
  for (const queue of availability.impaired) queue.since += byMs;
  shiftTimes(replication, byMs, "at");
  shiftTimes(routes, byMs, "readAt", "listedAt");
  for (const binding of routes.lost) shiftTimes(binding, byMs, "lastSeenAt", "missedAt", "blamedAt");
  for (const queue of Object.values(routes.temporary)) shiftTimes(queue, byMs, "firstAt", "lastAt");
  shiftTimes(publishers, byMs, "firstReadAt");
  for (const publisher of publishers.all) {
    shiftTimes(publisher, byMs, "firstSeenAt", "movedAt", "waitingSince");
    shiftCounterRatio(publisher.unroutable, byMs);
  }
  for (const link of links.all ?? []) shiftTimes(link, byMs, "downSince");
}

export function shiftQueueStates(states: QueueStates, byMs: number): void {
  shiftTimes(states, byMs, "connectedAt", "firstListedAt", "brokenAt", "channelsAt");
  shiftTimes(states.statisticsInterval, byMs, "changedAt");
  for (const expiry of Object.values(states.expiring)) shiftTimes(expiry, byMs, "unusedSince", "deletedAt");
  for (const held of Object.values(states.heldBeforeBreak ?? {})) {
    shiftTimes(held, byMs, "at", "listedAgainAt");
    shiftTimes(held.loss, byMs, "foundAt");
  }
  for (const state of Object.values(states.queues)) {
    shiftTimes(state, byMs, "listedAt", "changedAt");
    if (!state.activity) continue;
    const { window, arrivals, channelStalls, inherited, streamReaders } = state.activity;
    for (const sample of window.samples) sample.at += byMs;
    for (const point of arrivals.points) point[0] += byMs;
    for (const stall of channelStalls) shiftTimes(stall, byMs, "readAt");
    shiftTimes(state.activity.republishing, byMs, "readAt");
    shiftTimes(state.activity.deadLetters, byMs, "undatedAt");
    shiftTimes(inherited, byMs, "at");
    shiftTimes(streamReaders, byMs, "at");
  }
}

export function shiftServices(services: Services, byMs: number): void {
  shiftTimes(services, byMs, "firstListedAt", "channelsAt", "unlistedAt");
  for (const service of Object.values(services.byName)) {
    shiftTimes(service, byMs, "leftAt");
    shiftTimes(service.rollout, byMs, "startedAt", "arrivedAt", "changedAt");
    shiftTimes(service.unused?.count, byMs, "since", "roseAt");
    for (const point of service.published) point[0] += byMs;
  }
  for (const instance of Object.values(services.instances)) {
    instance.seenAt += byMs;
    shiftTimes(instance.publishing, byMs, "since", "lastAt");
    shiftTimes(instance.channels, byMs, "since", "roseAt");
  }
  for (const departure of services.departures) departure.at += byMs;
}
