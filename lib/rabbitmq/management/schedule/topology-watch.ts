/** Exchanges, bindings, policies and links, which seldom change and so are seldom read. */
import type { Reading } from "@/lib/rabbitmq/http/reading";
import type { Link, Part } from "@/lib/rabbitmq/snapshot";
import type { Addresses } from "./addresses";
import { createLinkList } from "@/lib/rabbitmq/management/replies/links";
import { getTopology, type TopologyReply } from "@/lib/rabbitmq/management/replies/topology";

/** The interval between reads of the topology, which grows with its size. It is `QUIET_FACTOR` longer while nothing changes. */
const INTERVAL_MS = { least: 9000, most: 60_000 };
const INTERVAL_PER_ROUTE_MS = 2;
const QUIET_FACTOR = 6;
const LINKS_MS = 14_000;
/** A queue's bindings follow its declaration by a moment. */
const SETTLING_MS = 2000;

const isDue = (reading: Reading<unknown>, everyMs: number) => Date.now() - reading.askedAt >= everyMs;

export class TopologyWatch {
  readonly topology: Reading<TopologyReply>;
  readonly links: Reading<Link[]>;
  /** The broker may have more queues than it lists, so the next look at the routes also looks for hidden vhosts. */
  missesQueues = true;
  private changedAt = -Infinity;

  constructor(addresses: Addresses) {
    const getLinks = createLinkList();
    this.topology = addresses.reading((client) => getTopology(client, this.missesQueues || this.seesNoVhost));
    this.links = addresses.reading((client) => getLinks(client, this.links.value));
  }

  /** Every vhost has exchanges, so a user who is shown none has no permission on any. */
  get seesNoVhost(): boolean {
    return this.topology.value?.topology.exchanges.length === 0;
  }

  /** Something suggests that the routes have changed. */
  suspectChange(): void {
    this.changedAt = Date.now();
  }

  readTopology(deadline: number): Promise<Part<TopologyReply>> {
    const { askedAt, trouble, value } = this.topology;
    const intervalMs = Math.min(INTERVAL_MS.most, Math.max(INTERVAL_MS.least, INTERVAL_PER_ROUTE_MS * (value?.routes ?? 0)));
    const isUrgent = trouble !== null || askedAt < this.changedAt + SETTLING_MS;
    return this.topology.read(deadline, isDue(this.topology, isUrgent ? intervalMs : intervalMs * QUIET_FACTOR));
  }

  readLinks(deadline: number): Promise<Part<Link[]>> {
    return this.links.read(deadline, isDue(this.links, LINKS_MS));
  }
}
