/** Changes to queues' settings, to bindings and to nodes. */
import type { Nodes } from "@/lib/engine/observe/cluster/nodes";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { Binding, Queue, QueueId, QueueSettings } from "@/lib/rabbitmq/snapshot";
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";
import { count, duration, list, plural, size } from "@/lib/text/quantities";
import { type Change, type ChangeKind, changeId } from "./change";

/** One edit to a policy reaches many queues, and is one change. `words` gives its text from what the queues are called. */
function grouped(
  kind: ChangeKind,
  edits: [what: string, queue: QueueId][],
  at: number,
  words: (what: string, names: string) => string,
): Change[] {
  const byWhat = new Map<string, QueueId[]>();
  for (const [what, { vhost, name }] of edits) addTo(byWhat, what, { vhost, name });
  return [...byWhat].map(([what, queues]) => {
    const text = words(what, list(queues.map(({ name }) => name)));
    return { id: changeId(kind, text, at), at, kind, text, queues };
  });
}

type Worded = { [Key in keyof QueueSettings]?: [label: string, words: (value: NonNullable<QueueSettings[Key]>) => string] };

const SETTINGS: Worded = {
  policy: ["policy", String],
  operatorPolicy: ["operator policy", String],
  maxLength: ["max-length", count],
  maxLengthBytes: ["max-length-bytes", size],
  overflow: ["overflow", String],
  ttlSeconds: ["message TTL", duration],
  expiresSeconds: ["expiry", duration],
  deadLetterExchange: ["dead-letter exchange", (name) => name || "the default one"],
  deadLetterRoutingKey: ["dead-letter routing key", String],
  deliveryLimit: ["delivery limit", count],
  consumerTimeoutSeconds: ["consumer timeout", duration],
};

function editsBetween(before: QueueSettings, after: QueueSettings): string[] {
  return (Object.keys(SETTINGS) as (keyof Worded)[]).flatMap((key) => {
    const [label, words] = SETTINGS[key] as [string, (value: unknown) => string];
    const [was, is] = [before[key], after[key]].map((value) => (value === null || value === undefined ? "none" : words(value)));
    return was === is ? [] : [`${label} from ${was} to ${is}`];
  });
}

export function settingsChanges(edited: { before: Queue; after: Queue }[], at: number): Change[] {
  const edits = edited.flatMap(({ before, after }): [string, QueueId][] => {
    // A queue that is down, or only just declared, is listed without its policy.
    const found = [before, after].every(({ ready }) => ready !== null) ? editsBetween(before.settings, after.settings) : [];
    return found.length > 0 ? [[found.join(", "), after]] : [];
  });
  return grouped("settings", edits, at, (what, names) => `the settings of ${names} changed (${what})`);
}

export const purgeChange = ({ vhost, name }: QueueId, messages: number, at: number): Change => ({
  id: changeId("purge", keyOf(vhost, name), at),
  at,
  kind: "purge",
  text: `${name} was purged of about ${plural(Math.round(messages), "message")}`,
  queues: [{ vhost, name }],
});

/** Leaves out the bindings of queues that come and go with their clients, and of those that have gone themselves. */
export function bindingChanges(before: readonly Binding[], after: readonly Binding[], { queues }: QueueStates, at: number): Change[] {
  const idOf = ({ vhost, source, destination, routingKey }: Binding): string => JSON.stringify([vhost, source, destination, routingKey]);
  function onlyIn(bindings: readonly Binding[], others: readonly Binding[]): [string, QueueId][] {
    const known = new Set(others.map(idOf));
    return bindings.flatMap((binding): [string, QueueId][] => {
      const { vhost, source, destination, destinationKind } = binding;
      const settings = destinationKind === "queue" ? queues[keyOf(vhost, destination)]?.queue.settings : undefined;
      const lasts = settings && !settings.exclusive && !settings.autoDelete;
      return lasts && !known.has(idOf(binding)) ? [[source, { vhost, name: destination }]] : [];
    });
  }
  const unique = (edits: [string, QueueId][]) => [...new Map(edits.map((edit) => [JSON.stringify(edit), edit])).values()];
  return [
    ...grouped("bindings", unique(onlyIn(before, after)), at, (source, names) => `a binding from ${source} to ${names} was removed`),
    ...grouped("bindings", unique(onlyIn(after, before)), at, (source, names) => `a binding from ${source} to ${names} was added`),
  ];
}

/** `at` is when the nodes were read in this poll. */
export function nodeChanges({ all }: Nodes, at: number): Change[] {
  return all.flatMap(({ node, changedAt }) => {
    if (changedAt !== at) return [];
    const restarted = (node.uptimeSeconds ?? 0) < 3600 ? "restarted" : "came back";
    const what = { running: restarted, down: "went down", unresponsive: "stopped answering" }[node.state];
    return [{ id: changeId("node", node.name, at), at, kind: "node", text: `the node ${node.name} ${what}` }];
  });
}
