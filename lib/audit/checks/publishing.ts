import type { Check, Occurrence } from "@/lib/audit/check";
import { type AuditedCluster, clientName } from "@/lib/audit/input";
import { groupBy } from "@/lib/text/grouping";
import type { Channel } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { list, plural, rate } from "@/lib/text/quantities";

/** The rate is smoothed, so a value below this is left over from a brief spike. */
const UNROUTABLE_PER_SECOND = 0.05;
const CHURN_PER_SECOND = 1;
/** This many handshakes are a burden however much else the cluster carries. */
const HEAVY_CHURN_PER_SECOND = 10;

/** Only AMQP 0-9-1 leaves these choices to the application. */
const publishing = ({ channels, connections }: AuditedCluster): Channel[] =>
  channels.filter(({ publish, connection }) => publish && connections.get(connection)?.protocol === "amqp-0-9-1");

/** One occurrence for each client, however many channels it has. */
function byClient<Row extends Pick<Channel, "vhost" | "connection">>(
  audited: AuditedCluster,
  rows: Row[],
  describe: (rows: Row[]) => string,
): Occurrence[] {
  const nameOf = ({ connection }: Row): string => clientName(audited.connections.get(connection));
  const groups = groupBy(rows, (row) => queueKey({ vhost: row.vhost, name: nameOf(row) }));
  return [...groups.values()].map((group) => ({
    kind: "client",
    vhost: group[0].vhost,
    name: nameOf(group[0]),
    evidence: describe(group),
  }));
}

const total = (values: (number | null)[]): number => values.reduce((sum: number, value) => sum + (value ?? 0), 0);

export const noConfirms: Check = {
  risk: "high",
  title: "Messages are published without confirms",
  why: "The publisher never learns that a message was lost to a dropped connection, a failed node or a full queue.",
  fix: "Turn on publisher confirms, and publish again what is not confirmed. thump calc confirms gives a window that keeps the pace.",
  needs: ["channels", "connections"],
  find: (audited) =>
    byClient(
      audited,
      publishing(audited).filter(({ confirms, transactional }) => !confirms && !transactional),
      (channels) => `It has published ${plural(total(channels.map(({ publish }) => publish)), "message")} this way.`,
    ),
};

export const sharedConnection: Check = {
  risk: "medium",
  title: "One connection both publishes and consumes",
  why: "A memory or disk alarm blocks the whole connection, acks included, so the consumer cannot drain the backlog that caused it.",
  fix: "Open one connection for publishing and another for consuming.",
  needs: ["consumers", "channels", "connections"],
  find(audited) {
    const publishers = new Set(publishing(audited).map(({ connection }) => connection));
    const consumers = audited.queues.flatMap(({ subscriptions }) => subscriptions.map(({ consumer }) => consumer));
    return byClient(
      audited,
      consumers.filter(({ connection }) => publishers.has(connection)),
      (shared) => `It publishes on the connection that consumes ${list([...new Set(shared.map(({ queue }) => queue))])}.`,
    );
  },
};

export const steadyUnroutable: Check = {
  risk: "medium",
  title: "Publishes reach no queue",
  why: "No binding matches them, so they are dropped or returned. A confirm does not show this.",
  fix: "Mend the routing key or the binding, or set an alternate exchange. If nobody needs these messages, accept the finding.",
  needs: ["channels", "connections", "topology"],
  find(audited) {
    // The delayed-message exchange counts every publish as dropped.
    const delaying = new Set(audited.topology.exchanges.filter(({ type }) => type === "x-delayed-message").map(({ vhost }) => vhost));
    const { name, publishers, unroutablePerSecond } = audited.cluster;
    const unroutableRates = new Map(publishers.map((publisher) => [publisher.channel, publisher.unroutablePerSecond ?? 0]));
    const named = byClient(
      audited,
      audited.channels.filter(
        (channel) => (unroutableRates.get(channel.name) ?? 0) >= UNROUTABLE_PER_SECOND && !delaying.has(channel.vhost),
      ),
      (channels) => `They go unroutableRates at ${rate(total(channels.map((channel) => unroutableRates.get(channel.name) ?? 0)))}.`,
    );
    if (named.length > 0 || unroutablePerSecond === null || unroutablePerSecond < UNROUTABLE_PER_SECOND || delaying.size > 0) return named;
    return [
      {
        kind: "cluster",
        vhost: null,
        name,
        evidence: `They go unroutableRates at ${rate(unroutablePerSecond)}, on channels too brief to name.`,
      },
    ];
  },
};

export const steadyChurn: Check = {
  risk: "medium",
  title: "Connections or channels are opened over and over",
  why: "A handshake costs the broker far more than a message, and closed sockets use up ports for a while.",
  fix: "Keep one connection and channel open in each process. Give short-lived processes, as in PHP, a pooling proxy.",
  needs: [],
  find({ cluster: { name, connectionsOpenedPerSecond, channelsOpenedPerSecond, publishedPerSecond } }) {
    const published = publishedPerSecond ?? 0;
    const tooMany = Math.min(HEAVY_CHURN_PER_SECOND, Math.max(CHURN_PER_SECOND, published / 2));
    const [connections, channels] = [connectionsOpenedPerSecond ?? 0, channelsOpenedPerSecond ?? 0];
    if (Math.max(connections, channels) < tooMany) return [];
    const evidence = `Connections open at ${rate(connections)} and channels at ${rate(channels)}, for messages at ${rate(published)}.`;
    return [{ kind: "cluster", vhost: null, name, evidence }];
  },
};
