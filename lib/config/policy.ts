import type { Grant } from "./access";
import type { AuditPolicy } from "./audit";
import type { DeliveryPolicy } from "./delivery";
import type { ReportSchedule } from "./reports";
import type { ServiceEntry } from "./services";
import { SEVERITIES, type Severity } from "./severity";

/** The part of the config that the engine judges by: plain JSON with no secret, so the store may hold it. */
export interface Policy extends DeliveryPolicy, AuditPolicy {
  rules: RuleOverrides;
  clusters: ClusterPolicy[];
  queues: QueueEntry[];
  /** Missing in a policy that release 0.1.0 stored. */
  services?: ServiceEntry[];
  receivers: ReceiverPolicy[];
  /** Missing in one that an earlier release stored. */
  access?: Grant[];
  reports?: ReportSchedule[];
}

/** What a kind of receiver does with a message. Each declares its own. */
export interface Capabilities {
  /** People read it, so storms become digests. */
  people?: true;
  /** It wakes somebody, so it gets only what is critical unless a route says otherwise, and a storm is one page. */
  pages?: true;
  /** It can take in a change without notifying anyone anew. */
  updates?: true;
  /** It forgets alerts that are not sent again, and takes any number of incidents at once. */
  forgets?: true;
}

export interface ReceiverPolicy {
  name: string;
  kind: string;
  capabilities: Capabilities;
  /** See `ReceiverConfig`. Missing where the config was loaded without its secrets. */
  destination?: string;
  fromEnvironment?: true;
}

export interface Origin {
  file: string;
  line: number;
}

export interface Configured<Value> {
  value: Value;
  origin: Origin;
}

export { SEVERITIES, type Severity };

export const ROLES = ["work", "dead-letter", "error", "delay", "polled", "stream", "temporary"] as const;
export type Role = (typeof ROLES)[number];

export const QUEUE_TYPES = ["classic", "quorum", "stream"] as const;

/** By rule id. */
export type RuleOverrides = Record<string, RuleOverride>;

export interface RuleOverride {
  /** Naming a rule switches it on, unless it is set to `off`. */
  enabled: Configured<boolean>;
  /** Replaces the severity that the rule would choose. */
  severity?: Configured<Severity>;
  /** Null is `off`. */
  settings: Record<string, Configured<number | null>>;
}

export interface ClusterPolicy {
  name: string;
  rules: RuleOverrides;
  /** How long after Thump first sees the cluster its incidents stay on the dashboard only. */
  observeForSeconds: number;
}

/** Globs. A missing key matches everything; a list matches if any of its globs does. */
export interface QueueMatch {
  cluster?: string[];
  vhost?: string[];
  name?: string[];
  type?: string[];
}

export interface QueueKey {
  cluster: string;
  vhost: string;
  name: string;
  type: string;
}

export interface QueueEntry {
  match: Configured<QueueMatch>;
  /** A queue must match this too. */
  scope?: Configured<QueueMatch>;
  /** The team that the entry is for, and the file that it stands in. One that is for no team applies to every team's queues. */
  owner?: { team: string; file: string };
  team?: Configured<string>;
  runbook?: Configured<string>;
  role?: Configured<Role>;
  /** For an error queue: the queue, in the same vhost, whose failures it takes. */
  source?: Configured<string>;
  /** The audit holds such a queue to a higher standard. */
  critical?: Configured<boolean>;
  rules: RuleOverrides;
}
