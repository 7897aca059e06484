/** The broker's clients: consumers, channels and connections. */
import type { Reading } from "@/lib/rabbitmq/http/reading";
import type { BrokerNode, Channel, Connection, Overview, Part, Snapshot } from "@/lib/rabbitmq/snapshot";
import type { Addresses } from "./addresses";
import { COST_MS, type Due, dueOnChange, isReadAllowed, isRoundDue } from "./budget";
import { CHANNELS_PATH, CONNECTIONS_PATH, readChannel, readConnection } from "@/lib/rabbitmq/management/replies/connections";
import { ConsumerWatch } from "./consumer-watch";
import { readRows, type Fields } from "@/lib/rabbitmq/management/replies/fields";
import { createPagedList, whole } from "@/lib/rabbitmq/management/replies/lists";

export type Clients = Pick<Snapshot, "consumers" | "channels" | "connections">;

export const sameForClients = (part: Part<never>): Clients => ({ consumers: part, channels: part, connections: part });

const QUIET_CONNECTIONS_MS = 60_000;
/** Clients that connect for one request change the totals at every poll, and are not worth a list each time. */
const CHURN_MS = 18_000;

export class ClientWatch {
  readonly consumers: ConsumerWatch;
  readonly channels: Reading<Channel[]>;
  readonly connections: Reading<Connection[]>;
  private readonly connectionsDue: Due;

  constructor(addresses: Addresses) {
    const paged = <T>(path: string, read: (row: Fields) => T | null) => {
      const get = createPagedList();
      return addresses.reading(async (client) => readRows(whole(await get(client, path)), read));
    };
    this.consumers = new ConsumerWatch(addresses);
    this.channels = paged(CHANNELS_PATH, readChannel);
    this.connections = paged(CONNECTIONS_PATH, readConnection);
    this.connectionsDue = dueOnChange(this.connections, QUIET_CONNECTIONS_MS, "hurried");
  }

  async read(deadline: number, overview: Overview | undefined, nodes: BrokerNode[] | undefined): Promise<Clients> {
    const rows = this.channels.value?.length ?? 0;
    const [consumers, channels, connections] = await Promise.all([
      this.consumers.read(deadline, overview, this.channels.trouble ? undefined : this.channels.value),
      this.channels.read(
        deadline,
        isRoundDue(this.channels.askedAt, COST_MS.channels(rows)) && isReadAllowed(this.channels, rows, "hurried"),
      ),
      this.connections.read(deadline, this.areConnectionsDue(overview, nodes)),
    ]);
    return { consumers, channels, connections };
  }

  /** The list is of use only when a connection opens or closes, one opens channels, or an alarm blocks one. */
  private areConnectionsDue(overview: Overview | undefined, nodes: BrokerNode[] | undefined): boolean {
    const alarm = !nodes || nodes.some((node) => node.memoryAlarm || node.diskAlarm);
    const mayBeBlocked = alarm || (this.connections.value ?? []).some(({ blocked }) => blocked);
    const totals = `${overview?.connectionsOpened} ${overview?.connectionCount} ${overview?.channelsOpened}`;
    if (!this.connectionsDue(totals, !overview || mayBeBlocked)) return false;
    return mayBeBlocked || Date.now() - this.connections.askedAt > CHURN_MS || this.hasLastingChange();
  }

  /** By the last channels, a consumer has connected or a connection that had lasted has closed. */
  private hasLastingChange(): boolean {
    const [channels, connections] = [this.channels.value, this.connections.value];
    if (!channels || !connections || this.channels.trouble || this.connections.trouble) return true;
    const [listed, open] = [
      new Set<string | null>(connections.map(({ name }) => name)),
      new Set(channels.map(({ connection }) => connection)),
    ];
    const lastingBy = this.connections.askedAt - CHURN_MS;
    return (
      channels.some(({ consumers, connection }) => consumers && !listed.has(connection)) ||
      connections.some(({ name, channels: count, connectedAt }) => count && (connectedAt ?? 0) < lastingBy && !open.has(name))
    );
  }
}
