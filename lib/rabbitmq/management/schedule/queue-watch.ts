/** The list of queues: how much of it to ask for, and how far to trust it. */
import { MAX_QUEUES } from "@/lib/rabbitmq/http/limits";
import { tooManyQueues } from "@/lib/rabbitmq/http/problems";
import { failed, mapPart, seen, type Reading } from "@/lib/rabbitmq/http/reading";
import type { Part, QueueListing } from "@/lib/rabbitmq/snapshot";
import type { Addresses } from "./addresses";
import { FEW_ROWS } from "./budget";
import { Coverage } from "./coverage";
import { PlannedReads } from "@/lib/rabbitmq/management/large/planned-reads";
import { LargeCluster, type Watched } from "@/lib/rabbitmq/management/large/large-cluster";
import { Sweeps } from "@/lib/rabbitmq/management/large/sweeps";
import type { TopologyWatch } from "./topology-watch";
import { createPagedList } from "@/lib/rabbitmq/management/replies/lists";
import { type Detail, type QueuesRead, type QueuesReply, queueQuery, readQueues } from "@/lib/rabbitmq/management/replies/queues";

/** The expected time for each row of the first list, so that a long list does not count as overdue. */
const MS_A_ROW = 1;

/** The cluster's totals, from the overview. */
interface Totals {
  queueCount: number | null;
  depth: number | null;
}

export class QueueWatch {
  /** Its value holds the latest that is known of every queue, however that was read. */
  readonly list: Reading<QueuesReply>;
  readonly coverage: Coverage;
  readonly large: LargeCluster;
  private readonly depthSweep: Reading<QueuesReply>;
  private detail: Detail = "statistics";
  private lastSweep: { keys: Set<string>; listed: number } | undefined;

  constructor(
    addresses: Addresses,
    private readonly routing: TopologyWatch,
  ) {
    const sweep = (detail: () => Detail) => {
      const getQueues = createPagedList();
      return addresses.reading(async (client) =>
        readQueues(await getQueues(client, `queues?${queueQuery(detail())}`), routing.topology.value?.policies),
      );
    };
    this.list = sweep(() => this.detail);
    this.depthSweep = sweep(() => "depths");
    this.coverage = new Coverage(routing);
    this.large = new LargeCluster(new Sweeps(this.list, this.depthSweep), new PlannedReads(addresses, routing));
  }

  /** How many the last sweep listed. */
  get count(): number {
    return this.lastSweep?.listed ?? 0;
  }

  get isLarge(): boolean {
    return this.count > FEW_ROWS;
  }

  async read(deadline: number, detail: Detail, { queueCount, depth }: Totals, watched: Watched): Promise<Part<QueuesRead>> {
    if (queueCount !== null && queueCount > MAX_QUEUES) return failed(tooManyQueues(queueCount));
    if (this.isLarge && detail !== this.detail) this.large.sweeps.needStatistics("hurried");
    this.detail = detail;
    const known = this.list.value?.byKey;
    if (!known) this.list.tookMs = (queueCount ?? 0) * MS_A_ROW;
    const part = await (known && this.isLarge ? this.readInPart(deadline, known, depth, watched) : this.readWhole(deadline));
    if (part.status !== "seen") return part;
    if (part.value.sweep) this.noteSweep(part.value.sweep, queueCount);
    return this.count > MAX_QUEUES ? failed(tooManyQueues(this.count)) : part;
  }

  /** Call once the routes have been read, since they show which vhosts are hidden. */
  conclude({ rows, sweep, isWhole }: QueuesRead): QueueListing {
    if (!sweep) return { complete: false, rows };
    // Asked for depths, the broker leaves out a queue that does not answer.
    const showsDeletions = this.coverage.conclude({ mayOmit: this.detail === "depths" || sweep === this.depthSweep.value });
    return { complete: sweep.complete && isWhole && showsDeletions, rows };
  }

  forget(): void {
    for (const reading of [this.list, this.depthSweep, this.large.planned.round]) reading.forget();
  }

  private async readWhole(deadline: number): Promise<Part<QueuesRead>> {
    return mapPart(await this.list.read(deadline), (sweep) => {
      if (sweep.listed > FEW_ROWS) this.large.begin(sweep.byKey);
      return { rows: [...sweep.byKey.values()], sweep, isWhole: true, consumers: new Map() };
    });
  }

  /** While a sweep is merely late or in trouble, the queues that answer are still judged. */
  private async readInPart(
    deadline: number,
    known: QueuesReply["byKey"],
    depth: number | null,
    watched: Watched,
  ): Promise<Part<QueuesRead>> {
    const { fellShort, ...read } = await this.large.read(deadline, known, this.detail, depth, watched);
    const { problem } = this.list.trouble ?? {};
    return problem && (problem.kind === "too-large" || (fellShort && read.rows.length === 0)) ? failed(problem) : seen(read);
  }

  private noteSweep(sweep: QueuesReply, queueCount: number | null): void {
    const before = this.lastSweep?.keys;
    this.lastSweep = { keys: new Set(sweep.byKey.keys()), listed: sweep.listed };
    this.coverage.observe(sweep, queueCount);
    for (const [key, { settings }] of sweep.byKey) {
      // An exclusive queue is one client's reply queue: no route to it is worth a request.
      if (before && !before.has(key) && !settings.exclusive) this.routing.suspectChange();
    }
  }
}
