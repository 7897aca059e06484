import type { Settings } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/observe/cluster/observe";
import type { NodeRecord } from "@/lib/engine/observe/cluster/nodes";
import type { ClusterRule, Finding, Holds } from "./verdict";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { rate } from "@/lib/text/quantities";

/** Gives `judge` the types of the rule's own settings. */
export const defineClusterRule = <Declared extends Settings & Holds>(
  rule: ClusterRule<ClusterFacts, Declared>,
): ClusterRule<ClusterFacts> => rule;

export const wholeCluster = ({ cluster }: ClusterFacts): Finding["subject"] => ({ kind: "cluster", vhost: null, name: cluster });

export const nodeSubject = ({ node }: NodeRecord): Finding["subject"] => ({ kind: "node", vhost: null, name: node.name });

export const queueSubject = ({ vhost, name }: QueueId): Finding["subject"] => ({ kind: "queue", vhost, name });

export const secondsSince = (at: number, { now }: ClusterFacts): number => (now - at) / 1000;

/** The poller's messages and the broker's reasons come with or without a full stop. */
export const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

/** A baseline fades but never reaches nothing. */
export const usualRate = (perSecond: number): string => (perSecond === 0 ? "none" : perSecond < 0.01 ? "next to none" : rate(perSecond));

/** As in a rolling upgrade, where each node is away for some minutes. */
export const ONE_NODE_GRACE_SECONDS = 600;
