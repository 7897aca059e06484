/** Compares the queues that the broker lists with its total count. It silently omits those that the user may not see. */
import type { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import type { QueuesReply } from "@/lib/rabbitmq/management/replies/queues";

interface Hidden {
  count: number;
  /** Empty where it is not known which. */
  vhosts: string[];
}

export class Coverage {
  hidden: Hidden | null = null;
  private missing = 0;
  private listed = 0;
  /** When each vhost that has had queues was first listed without any. Null while it has some. */
  private readonly emptySince = new Map<string, number | null>();

  constructor(private readonly routing: TopologyWatch) {}

  observe({ byKey, listed, fault }: QueuesReply, queueCount: number | null): void {
    if (fault) return;
    this.listed = listed;
    this.missing = Math.max(0, (queueCount ?? 0) - listed);
    this.routing.missesQueues = this.missing > 0;
    const present = new Set<string>();
    for (const { vhost } of byKey.values()) present.add(vhost);
    for (const vhost of present) this.emptySince.set(vhost, null);
    for (const [vhost, since] of this.emptySince) {
      if (present.has(vhost)) continue;
      if (this.missing === 0) this.emptySince.delete(vhost);
      else if (since === null) this.emptySince.set(vhost, Date.now());
    }
    if (this.missing > 0 && (!this.routing.topology.value?.hiddenVhosts || this.hasUncheckedVhost)) this.routing.suspectChange();
  }

  /**
   * Call after the topology has been read. Returns whether a queue that is not listed can be taken as deleted.
   * The count and the list are read a moment apart, so a small difference alone proves nothing.
   */
  conclude({ mayOmit }: { mayOmit: boolean }): boolean {
    const vhosts = this.routing.topology.value?.hiddenVhosts ?? [];
    const isHiding = this.missing > 0 && (vhosts.length > 0 || this.listed === 0);
    this.hidden = isHiding ? { count: this.missing, vhosts } : null;
    if (this.missing === 0) return true;
    const mayBeHidden = vhosts.some((vhost) => this.emptySince.has(vhost)) || ((isHiding || mayOmit) && vhosts.length === 0);
    return !mayBeHidden && !this.hasUncheckedVhost;
  }

  private get hasUncheckedVhost(): boolean {
    const { askedAt, isWaiting } = this.routing.topology;
    return [...this.emptySince.values()].some((since) => since !== null && (since > askedAt || isWaiting));
  }
}
