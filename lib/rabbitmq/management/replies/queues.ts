import { keyOf } from "@/lib/text/keys";
import type { Consumer, Queue, QueueType } from "@/lib/rabbitmq/snapshot";
import { fields, figure, isFields, name, names, type Fields } from "./fields";
import { UNCACHED, type Listing } from "./lists";
import { readSettings } from "./queue-settings";
import type { Policies } from "./topology";

const IDENTITY = "name,vhost,type,state,node,leader,members,online,slave_nodes";
const SETTINGS = "durable,exclusive,auto_delete,arguments,policy,operator_policy,effective_policy_definition,delivery_limit";
const DEPTHS = "messages_ready,messages_unacknowledged";
const COUNTERS = ["publish", "deliver", "deliver_no_ack", "get", "get_no_ack", "get_empty", "ack", "redeliver"];
const QUORUM_DEPTHS = "messages_delayed,messages_dlx,messages_by_priority";
const STATISTICS = `${QUORUM_DEPTHS},message_bytes_ready,consumers,head_message_timestamp,${COUNTERS.map((counter) => `message_stats.${counter}`)}`;

/** How much of each queue to ask for. Only `statistics` needs the management statistics to be on. */
const DETAILS = {
  statistics: { columns: [IDENTITY, SETTINGS, DEPTHS, STATISTICS], options: UNCACHED },
  depths: { columns: [IDENTITY, SETTINGS, DEPTHS], options: "disable_stats=true&enable_queue_totals=true" },
  settings: { columns: [IDENTITY, SETTINGS], options: "disable_stats=true" },
};

export type Detail = keyof typeof DETAILS;

export function queueQuery(detail: Detail, moreColumns: string[] = []): string {
  const { columns, options } = DETAILS[detail];
  return `columns=${[...columns, ...moreColumns]}&${options}`;
}

export interface QueuesReply {
  byKey: Map<string, Queue>;
  complete: boolean;
  /** Rows sent, including those that are left out. */
  listed: number;
  /** Why only a part was read. */
  fault?: unknown;
}

/** The queues that one poll has read. */
export interface QueuesRead {
  rows: Queue[];
  /** Set if the broker has listed all its queues. Unless `isWhole`, the counts of some are not among the rows. */
  sweep: QueuesReply | null;
  isWhole: boolean;
  /** The consumers of those that were read by name. */
  consumers: Map<string, Consumer[]>;
}

/** An MQTT subscription at QoS 0 is listed as a queue but holds nothing and has no counts. */
const NOT_A_QUEUE = ["rabbit_mqtt_qos0_queue", "MQTT QoS 0"];

const STATES = new Map<unknown, Queue["state"]>([
  ...["running", "live", "idle", "flow", "syncing"].map((state) => [state, "running"] as const),
  ...["down", "stopped"].map((state) => [state, "down"] as const),
  ["crashed", "crashed"],
  ["minority", "minority"],
]);

export function readQueues({ rows, fault, shifted }: Listing, policies: Policies | undefined): QueuesReply {
  const byKey = new Map<string, Queue>();
  let complete = !fault && !shifted;
  for (const row of rows.map(fields)) {
    if (NOT_A_QUEUE.includes(row.type as string)) continue;
    const queue = readQueue(row, policies);
    if (queue) byKey.set(keyOf(queue.vhost, queue.name), queue);
    else complete = false;
  }
  return { byKey, complete, listed: rows.length, fault };
}

export function readQueue(row: Fields, policies?: Policies): Queue | null {
  const [vhost, queueName] = [name(row.vhost), name(row.name)];
  if (vhost === null || queueName === null) return null;
  const type = typeOf(row.type ?? fields(row.arguments)["x-queue-type"]);
  const state = STATES.get(row.state) ?? null;
  const node = name(row.leader) ?? name(row.node);
  // A queue that is down keeps its last counts for a while.
  const counts = state === "down" || state === "crashed" ? {} : row;
  const stats = fields(counts.message_stats);
  // 3.10 gives the policy's definition with the statistics only, so a new queue has just its name.
  const userPolicy = name(row.policy) ? policies?.get(keyOf(vhost, row.policy as string)) : {};
  const policy = isFields(row.effective_policy_definition) ? row.effective_policy_definition : fields(userPolicy);
  const mirrors = names(row.slave_nodes);
  return {
    vhost,
    name: queueName,
    type,
    state,
    node,
    members: names(row.members) ?? (node && mirrors?.length ? [node, ...mirrors] : null),
    online: names(row.online),
    settings: readSettings(row, type, policy, userPolicy),
    ready: figure(counts.messages_ready),
    unacked: figure(counts.messages_unacknowledged),
    readyBytes: figure(counts.message_bytes_ready),
    consumers: figure(counts.consumers),
    headTimestampSeconds: figure(counts.head_message_timestamp),
    counters: {
      publish: figure(stats.publish),
      deliver: figure(stats.deliver),
      deliverNoAck: figure(stats.deliver_no_ack),
      get: figure(stats.get),
      getNoAck: figure(stats.get_no_ack),
      getEmpty: figure(stats.get_empty),
      ack: figure(stats.ack),
      redeliver: figure(stats.redeliver),
    },
    ...(type === "quorum" && readQuorumDepths(counts)),
  };
}

function readQuorumDepths(row: Fields): Pick<Queue, "delayed" | "awaitingDeadLetter" | "readyByPriority"> {
  const [delayed, awaitingDeadLetter] = [figure(row.messages_delayed), figure(row.messages_dlx)];
  const byPriority = Object.entries(fields(row.messages_by_priority)).filter((entry): entry is [string, number] =>
    Boolean(/^\d+$/.test(entry[0]) && figure(entry[1])),
  );
  return {
    ...(delayed && { delayed }),
    ...(awaitingDeadLetter && { awaitingDeadLetter }),
    ...(byPriority.length > 0 && { readyByPriority: Object.fromEntries(byPriority) }),
  };
}

function typeOf(type: unknown): QueueType {
  if (type === "quorum" || type === "rabbit_quorum_queue") return "quorum";
  return type === "stream" || type === "rabbit_stream_queue" ? "stream" : "classic";
}
