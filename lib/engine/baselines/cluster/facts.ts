import type { ClusterState } from "@/lib/engine/observe/cluster/observe";
import type { Publishers } from "@/lib/engine/observe/cluster/publishers";
import { type Routes, forgetLost } from "@/lib/engine/observe/cluster/routes";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { Services } from "@/lib/engine/observe/services/state";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { followRouting } from "./routing-loss";
import { type Traffic, learnTraffic } from "./traffic";

/** All that a cluster rule may know. */
export interface ClusterFacts extends ClusterState {
  cluster: string;
  now: number;
  /** Queue totals cannot be trusted: a node hangs, or has only just left or come back. */
  unsettled: boolean;
  traffic: Traffic;
  queueStates: QueueStates;
  services: Services;
}

function learnPublishers({ all }: Publishers, channels: Snapshot["channels"], routes: Routes): void {
  if (channels.status !== "seen" || all.length === 0) return;
  const byName = new Map(all.map((publisher) => [publisher.name, publisher]));
  for (const { name, vhost, publish, unroutable } of channels.value) {
    const publisher = byName.get(name);
    if (publisher && publish !== null)
      followRouting(publisher.unroutable, { at: channels.at, part: unroutable ?? 0, whole: publish }, routes, vhost);
  }
}

/** Moves the cluster's baselines on by one poll. */
export function learnCluster({ traffic, publishers, routes, unsettled, now }: ClusterFacts, { channels, overview }: Snapshot): void {
  learnPublishers(publishers, channels, routes);
  learnTraffic(traffic, overview, { publishers: publishers.all, routes, unsettled });
  if (overview.status === "seen" && !unsettled) forgetLost(routes, now);
}
