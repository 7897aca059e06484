import type { ClusterRule } from "@/lib/engine/rules/cluster-rule";
import { blindSpot } from "./blind-spot";
import { channelLeak } from "./channel-leak";
import { clusterUnreachable } from "./cluster-unreachable";
import { confirmsStalled } from "./confirms-stalled";
import { connectionChurn } from "./connection-churn";
import { connectionLeak } from "./connection-leak";
import { linkDown } from "./link-down";
import { nodeDown } from "./node-down";
import { nodeResources } from "./node-resources";
import { partition } from "./partition";
import { publisherGone } from "./publisher-gone";
import { publishersBlocked } from "./publishers-blocked";
import { queueExpiry } from "./queue-expiry";
import { queueMissing } from "./queue-missing";
import { queueUnavailable } from "./queue-unavailable";
import { quorumAtRisk } from "./quorum-at-risk";
import { restartLoss } from "./restart-loss";
import { unroutable } from "./unroutable";

/** Likeliest root cause first. */
export const CLUSTER_RULES: readonly ClusterRule[] = [
  clusterUnreachable,
  partition,
  nodeDown,
  nodeResources,
  publishersBlocked,
  queueUnavailable,
  quorumAtRisk,
  blindSpot,
  confirmsStalled,
  linkDown,
  unroutable,
  connectionChurn,
  queueExpiry,
  restartLoss,
  channelLeak,
  connectionLeak,
  publisherGone,
  queueMissing,
];
