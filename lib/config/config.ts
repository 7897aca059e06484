import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { Policy } from "./policy";

export interface ReceiverConfig {
  name: string;
  kind: string;
  /** A hash of the address or key. It stays the same when the receiver is renamed, and changes when it is pointed elsewhere. */
  destination: string;
  /** What that kind's schema gave. */
  settings: unknown;
}

export interface Retention {
  detailSeconds: number;
  keepSeconds: number;
  maxBytes: number;
}

/** Everything that the files and the environment say. `clusters`, `receivers` and `heartbeatUrl` hold secrets. */
export interface Config {
  policy: Policy;
  clusters: ClusterConnection[];
  receivers: ReceiverConfig[];
  /** Divides 60. */
  pollIntervalSeconds: number;
  /** With no trailing slash. */
  publicUrl: string | null;
  heartbeatUrl: string | null;
  history: Retention;
  /** The main file; null where the environment is all there is. */
  file: string | null;
  /** Every file that it was read from and that sets something. */
  filledFiles: string[];
  /** Of the files' text, before variables are filled in. */
  hash: string;
  /** The last commit that changed the files, with "-dirty" if they have been edited since. */
  commit: string | null;
}
