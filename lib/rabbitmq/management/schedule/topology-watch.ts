/** What changes seldom and so is read seldom: routes and links. */
import type { Reading } from "@/lib/rabbitmq/http/reading";
import type { Link, Part } from "@/lib/rabbitmq/snapshot";
import type { Addresses } from "./addresses";
import { createLinkList } from "@/lib/rabbitmq/management/replies/links";
import { getTopology, type TopologyReply } from "@/lib/rabbitmq/management/replies/topology";

/** The rest between two readings of the routes, on a small broker and on a huge one, and how much longer while nothing changes. */
const REST_MS = { least: 9000, most: 60_000 };
const REST_PER_ROUTE_MS = 2;
const QUIET_TIMES = 6;
const LINKS_MS = 14_000;
/** A queue's bindings follow its declaration by a moment. */
const SETTLING_MS = 2000;

const isDue = (reading: Reading<unknown>, everyMs: number) => Date.now() - reading.askedAt >= everyMs;

export class Layout {
  readonly topology: Reading<TopologyReply>;
  readonly links: Reading<Link[]>;
  /** The broker may have more queues than it lists, so the next look at the routes also looks for hidden vhosts. */
  missesQueues = true;
  private changedAt = -Infinity;

  constructor(addresses: Addresses) {
    const getLinks = createLinkList();
    this.topology = addresses.reading((client) => getTopology(client, this.missesQueues));
    this.links = addresses.reading((client) => getLinks(client, this.links.value));
  }

  /** Something suggests that the routes have changed. */
  suspectChange(): void {
    this.changedAt = Date.now();
  }

  readTopology(deadline: number): Promise<Part<TopologyReply>> {
    const { askedAt, trouble, value } = this.topology;
    const restMs = Math.min(REST_MS.most, Math.max(REST_MS.least, REST_PER_ROUTE_MS * (value?.routes ?? 0)));
    const isUrgent = trouble !== null || askedAt < this.changedAt + SETTLING_MS;
    return this.topology.read(deadline, isDue(this.topology, isUrgent ? restMs : restMs * QUIET_TIMES));
  }

  readLinks(deadline: number): Promise<Part<Link[]>> {
    return this.links.read(deadline, isDue(this.links, LINKS_MS));
  }

  forget(): void {
    for (const reading of [this.topology, this.links]) reading.forget();
  }
}
