import { type Check, eachQueue } from "@/lib/audit/check";
import { deadLetterTargets } from "@/lib/signals/dead-letter-routing";
import { queueKey } from "@/lib/signals/queue-key";
import { count } from "@/lib/text/quantities";

export const criticalNotDurable: Check = {
  risk: "high",
  title: "A critical queue is not durable",
  why: "The queue and every message in it are gone after its node restarts, or its client leaves.",
  fix: "Declare it durable, neither exclusive nor auto-delete, and publish persistent messages. A queue must be deleted to change these.",
  needs: [],
  find: eachQueue(({ critical, queue: { settings } }) => {
    if (!critical) return null;
    if (settings.exclusive) return "It is exclusive to one connection.";
    if (settings.autoDelete) return "It is deleted when its last consumer leaves.";
    return settings.durable ? null : "It was declared with durable off.";
  }),
};

export const criticalOnOneNode: Check = {
  risk: "high",
  title: "A critical queue lives on one node",
  why: "While that node is down the queue takes and gives nothing, and if its disk is lost so are the messages.",
  fix: "Use a quorum queue (x-queue-type: quorum) on three nodes. Add members to an existing one with rabbitmq-queues add_member; on a hosted broker, ask the provider.",
  needs: [],
  find: eachQueue(({ critical, queue: { type, members, node } }) => {
    const copies = members?.length ?? (type === "classic" ? 1 : null);
    return critical && copies === 1 ? `A ${type} queue whose only copy is on ${node ?? members?.[0] ?? "one node"}.` : null;
  }),
};

export const unreplicatedQuorum: Check = {
  risk: "medium",
  title: "A quorum queue has one member",
  why: "It costs what a quorum queue does, yet it stops with its node, and a lost disk loses its messages. The cluster has nodes to spare.",
  fix: "Go to three members, with rabbitmq-queues grow or add_member. The management UI cannot, so on a hosted broker ask the provider.",
  needs: [],
  find: eachQueue(({ critical, queue: { type, members } }, { cluster: { nodes } }) => {
    // A critical one is reported as living on one node.
    if (critical || type !== "quorum" || members?.length !== 1 || !nodes || nodes.length < 3) return null;
    return `Its only member is ${members[0]}, of ${count(nodes.length)} nodes.`;
  }),
};

export const evenQuorum: Check = {
  risk: "medium",
  title: "A quorum queue has an even number of members",
  why: "It survives no more losses than it would with one member fewer, and an even split leaves neither side a majority.",
  fix: "Go to three or five members, with rabbitmq-queues add_member or delete_member. The management UI cannot, so on a hosted broker ask the provider.",
  needs: [],
  find: eachQueue(({ queue: { type, members } }) => {
    if (type !== "quorum" || !members?.length || members.length % 2 === 1) return null;
    const spare = members.length / 2 - 1;
    return `It has ${count(members.length)} members and can lose ${spare === 0 ? "none" : count(spare)}.`;
  }),
};

export const deadLettersGoNowhere: Check = {
  risk: "high",
  title: "A dead-letter exchange routes nowhere",
  why: "Rejected and expired messages look provided for, but the broker drops them without a trace.",
  fix: "Declare the exchange, and bind a queue to it with the routing key that the dead letters carry.",
  needs: ["topology"],
  find(audited) {
    const declared = new Set(audited.topology.exchanges.map(queueKey));
    return eachQueue(({ vhost, queue }) => {
      const { deadLetterExchange: exchange, deadLetterRoutingKey: key } = queue.settings;
      if (exchange === null || deadLetterTargets(audited.topology, queue).some((name) => audited.queueKeys.has(queueKey({ vhost, name }))))
        return null;
      if (exchange === "") return key === null ? null : `They go through the default exchange to "${key}", and there is no such queue.`;
      if (!declared.has(queueKey({ vhost, name: exchange }))) return `The exchange "${exchange}" does not exist.`;
      return `No binding of "${exchange}" leads ${key === null ? "them" : `the key "${key}"`} to a queue.`;
    })(audited);
  },
};

export const deliveryLimitDrops: Check = {
  risk: "high",
  title: "A delivery limit has no dead-letter exchange",
  why: "A message that fails that many times is dropped. From RabbitMQ 4.0 every quorum queue has a limit of 20 unless told otherwise.",
  fix:
    "Add dead-letter-exchange to the queue's policy (management UI: Admin → Policies), and bind a queue to that exchange. " +
    "Only one policy applies to a queue, so make a new one only if it has none.",
  needs: [],
  find: eachQueue(({ queue: { settings } }) =>
    settings.deliveryLimit !== null && settings.deadLetterExchange === null
      ? `Its delivery limit is ${count(settings.deliveryLimit)}.`
      : null,
  ),
};

export const mirroringPolicy: Check = {
  risk: "medium",
  title: "A policy mirrors classic queues",
  why: "RabbitMQ 4.0 has no mirroring, so after the upgrade these queues have a single copy.",
  fix: "Move the queues that it covers to quorum queues, then take the ha- keys out of the policy (management UI: Admin → Policies).",
  needs: ["topology"],
  find: ({ topology }) =>
    topology.mirroringPolicies.map(({ vhost, name }) => ({ kind: "policy", vhost, name, evidence: "It sets ha-mode." })),
};
