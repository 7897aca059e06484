/**
 * Keeps the latest that is known of every queue. Those that have lately changed are read in rounds, and the urgent ones among them at
 * every poll. The rest join them when a sweep, their consumers' channels or the plugin shows a change.
 */
import { isDeepStrictEqual } from "node:util";
import { MAX_QUEUES } from "@/lib/rabbitmq/http/limits";
import { tooManyQueues } from "@/lib/rabbitmq/http/problems";
import { NOT_ASKED, failed, seen, type Reading } from "@/lib/rabbitmq/http/reading";
import { createPagedList } from "@/lib/rabbitmq/management/replies/lists";
import { type Detail, type QueuesRead, type QueuesReply, queueQuery, readQueues } from "@/lib/rabbitmq/management/replies/queues";
import type { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import type { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import type { Part, Queue, QueueListing, Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { ChannelActivity } from "./channel-activity";
import { Coverage } from "./coverage";
import { applySweep } from "./depth-sweep";
import { HotSet, hasBacklog, isRunning, needsDetail } from "./hot-set";
import { type NamedResult, NamedReads } from "./named-reads";
import { planReads } from "./plan";
import { type Swept, Sweeps } from "./sweeps";
import { UnexplainedDepth, depthOf } from "./unexplained-depth";

/** The expected time for each row of the first list, so that a long list does not count as overdue. */
const MS_A_ROW = 1;
/** The least time that requests by name get, even if a sweep has used up the poll's. */
const LEAST_MS = 1500;
/** How long lists replace requests by name, once those fail for queues that exist. */
const BY_NAME_RETRY_MS = 120_000;
/** The queues themselves and the plugin are this far ahead of the statistics. */
const STATISTICS_LAG_MS = STATISTICS_LAG_SECONDS * 1000;
const BACKLOGS_MS = 14_000;

type Queues = Map<string, Queue>;

/** What the engine wants watched, by the `keyOf` each queue. */
export interface Watched {
  /** Pending or firing. Such a queue is read at every poll while it changes. */
  hasAlert(key: string): boolean;
  /** Those whose depth does not tell enough. They are read in full at every sweep. */
  evenIfEmpty(): string[];
}

/** The cluster's totals, from the overview. */
interface Totals {
  queueCount: number | null;
  depth: number | null;
}

export class QueueWatch {
  /** Its value holds the latest that is known of every queue, however that was read. */
  readonly list: Reading<QueuesReply>;
  readonly sweeps: Sweeps;
  readonly coverage: Coverage;
  /** The Prometheus plugin gives the counts, so only what it lacks is asked for here. */
  usesPlugin = false;
  /** The plugin has the same queues as the last sweep. */
  isConfirmed = false;
  roundAt = -Infinity;
  private readonly named: NamedReads;
  private readonly hotSet = new HotSet();
  private readonly channelActivity = new ChannelActivity();
  private readonly unexplained = new UnexplainedDepth();
  private detail: Detail = "statistics";
  private lastSweep: { keys: Set<string>; listed: number } | undefined;
  private wasWhole = true;
  private seesChannels = true;
  private readonly notFound = new Set<string>();
  private backlogsReadAt = -Infinity;
  private byNameFailsUntil = -Infinity;
  /** The queues that have been read since the list that is under way was asked for. */
  private readonly readSinceList = new Set<string>();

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
    this.sweeps = new Sweeps(
      this.list,
      sweep(() => (this.usesPlugin ? "settings" : "depths")),
    );
    this.coverage = new Coverage(routing);
    this.named = new NamedReads(addresses, routing);
  }

  /** How many the last sweep listed. */
  get count(): number {
    return this.lastSweep?.listed ?? 0;
  }

  async read(deadline: number, detail: Detail, { queueCount, depth }: Totals, watched: Watched): Promise<Part<QueuesRead>> {
    if (queueCount !== null && queueCount > MAX_QUEUES) return failed(tooManyQueues(queueCount));
    const { list, sweeps, usesPlugin } = this;
    if (detail !== this.detail) sweeps.needList("hurried");
    this.detail = detail;
    if (!list.value) list.tookMs = (queueCount ?? 0) * MS_A_ROW;
    const known = list.value?.byKey ?? new Map<string, Queue>();
    const plan = () =>
      planReads(this.hotSet.all(usesPlugin), {
        ...watched,
        queues: known.size,
        share: this.named.share,
        usesPlugin,
        roundAt: this.roundAt,
      });

    const [startedAt, { usesList, isRound, byName }] = [Date.now(), plan()];
    const restsOnList = !list.value || (!usesPlugin && (usesList || startedAt < this.byNameFailsUntil));
    if (restsOnList || usesList) sweeps.needList(restsOnList ? "hurried" : "usual");
    const needsList = detail !== "statistics" || !(usesPlugin || this.seesChannels);
    const due = isRound ? sweeps.due({ rows: known.size, needsList, isConfirmed: usesPlugin && this.isConfirmed }) : null;
    const foundBefore = sweeps.light.value?.byKey;
    const swept = await sweeps.read(deadline, due, restsOnList && byName.length === 0);
    const sweep = swept.listed ?? swept.found ?? null;
    const stale = this.takeSweep(swept, known, foundBefore, watched);

    // A sweep speaks only for the queues that have not changed, so one that comes late brings the next round forward.
    if (swept.found) this.roundAt = -Infinity;
    const isCovered = detail === "settings" || (swept.listed && this.readSinceList.size === 0);
    const named = await this.readByName(deadline, isCovered ? [] : plan().byName);
    if (swept.found || (restsOnList ? due : isRound)) this.roundAt = startedAt;
    const current = swept.listed?.byKey ?? known;
    const drained = this.store(swept.listed ? this.withNewer(current, known, named) : named.rows, known, current);
    if (list.isWaiting) for (const key of named.rows.keys()) this.readSinceList.add(key);
    else if (swept.listed) this.readSinceList.clear();

    // An old count that is passed on as new would look like a hung consumer.
    const isCurrent = (key: string) =>
      sweep?.byKey.has(key) && (swept.listed || usesPlugin || !(stale.has(key) || this.hotSet.get(key)?.isBusy));
    const rows: Queue[] = [];
    for (const [key, queue] of current) if (named.rows.has(key) || isCurrent(key)) rows.push(queue);
    const isWhole = rows.length === current.size;
    // Only a whole listing shows deletions. One sweep may fall short by chance, and the list is too costly to ask for on that.
    if (sweep && !isWhole && !this.wasWhole) sweeps.needList("usual");
    if (sweep) this.wasWhole = isWhole;
    if (!usesPlugin && this.unexplained.isGrowing(depth, current.values(), drained, sweep !== null)) sweeps.hurry();
    if (sweep) this.noteSweep(sweep, queueCount);
    if (this.count > MAX_QUEUES) return failed(tooManyQueues(this.count));

    // While a list is merely late or in trouble, the queues that answer are still judged.
    const { problem } = list.trouble ?? {};
    const hasNothing = !sweep && rows.length === 0;
    if (problem && (problem.kind === "too-large" || (hasNothing && (restsOnList || named.fellShort)))) return failed(problem);
    if (hasNothing && restsOnList && list.isWaiting) return NOT_ASKED;
    const at = swept.listed && isCovered ? list.askedAt + list.tookMs : Date.now();
    return seen({ rows, sweep, isWhole, consumers: named.consumers }, "management", at);
  }

  /** Call once the routes have been read, since they show which vhosts are hidden. */
  conclude({ rows, sweep, isWhole }: QueuesRead): QueueListing {
    if (!sweep) return { complete: false, rows };
    // Asked for depths, the broker leaves out a queue that does not answer.
    const mayOmit = sweep === this.list.value ? this.detail === "depths" : !this.usesPlugin;
    const showsDeletions = this.coverage.conclude({ mayOmit });
    return { complete: sweep.complete && isWhole && showsDeletions, rows };
  }

  /** Call after each poll. `clients` is null if the user may see only their own. */
  noteClients(clients: Pick<Snapshot, "channels" | "consumers"> | null): void {
    this.seesChannels = clients !== null && clients.channels.status !== "failed" && clients.consumers.status !== "failed";
    if (!clients || this.usesPlugin) return;
    const { channels, consumers } = clients;
    if (consumers.status === "seen") this.markStale(this.channelActivity.takeConsumers(consumers.value));
    if (channels.status === "seen") this.channelActivity.takeChannels(channels.value);
    this.markStale(this.channelActivity.takeSuspects((key) => this.hotSet.get(key) !== undefined));
  }

  /** The plugin does not say who consumes, nor the size, age and priority of what waits. Where a rule goes by those, each change is read. */
  notePluginChange(key: string, queue: Queue, before: Queue): void {
    if (needsDetail(queue) || needsDetail(before) || queue.consumers !== before.consumers) this.markStale([key], STATISTICS_LAG_MS);
  }

  /** Any other backlog is read now and then, which shows whether a rule has come to need that. */
  notePluginRows(rows: Queue[]): void {
    if (Date.now() - this.backlogsReadAt < BACKLOGS_MS) return;
    this.backlogsReadAt = Date.now();
    const unread = rows.filter((row) => hasBacklog(row) && row.ready !== this.list.value?.byKey.get(queueKey(row))?.ready);
    this.markStale(unread.map(queueKey));
  }

  /** Whether a queue has been waiting too long for that detail, as when very many need it. */
  lacksDetail(key: string): boolean {
    return Date.now() - (this.hotSet.get(key)?.readAt ?? Infinity) > 2 * STATISTICS_LAG_MS;
  }

  private markStale(keys: Iterable<string>, forMs = 0): void {
    for (const key of keys) this.hotSet.markStale(key, this.list.value?.byKey.get(key), forMs);
  }

  /** Gives the queues for which the sweep does not speak. */
  private takeSweep({ listed, found }: Swept, known: Queues, foundBefore: Queues | undefined, watched: Watched): Set<string> {
    const stale = new Set(found && applySweep(known, found, foundBefore, !this.usesPlugin));
    this.markStale(stale, STATISTICS_LAG_MS);
    const inFull = found && !this.usesPlugin ? watched.evenIfEmpty().filter((key) => isRunning(known.get(key))) : [];
    // Until a second list shows which queues change, those that hold messages are the likeliest.
    if (listed && !this.lastSweep) for (const [key, queue] of listed.byKey) if (depthOf(queue) > 0) inFull.push(key);
    this.markStale(inFull);
    const { byKey } = listed ?? found ?? {};
    if (!byKey) return stale;
    this.hotSet.keepOnly(byKey);
    // A queue that is listed but not found by name is behind a proxy that decodes the "%2F" of a vhost.
    const denied = [...this.notFound].filter((key) => isRunning(byKey.get(key)));
    this.notFound.clear();
    if (denied.length > 0) this.byNameFailsUntil = Date.now() + BY_NAME_RETRY_MS;
    return new Set([...stale, ...inFull, ...denied]);
  }

  private async readByName(deadline: number, wanted: { key: string; queue: Queue }[]): Promise<NamedResult> {
    const named = await this.named.read(Math.max(deadline, Date.now() + LEAST_MS), wanted, this.detail);
    for (const key of named.notFound) {
      this.hotSet.forget(key);
      this.notFound.add(key);
      this.sweeps.hurry();
    }
    return named;
  }

  /** Prefers rows that were read while the list was under way. Its older counters would seem to fall. */
  private withNewer(listed: Queues, known: Queues, named: NamedResult): Queues {
    for (const key of [...this.readSinceList, ...named.rows.keys()]) {
      const newer = named.rows.get(key) ?? known.get(key);
      if (newer && isRunning(listed.get(key))) listed.set(key, newer);
    }
    return listed;
  }

  /** Stores the rows, and returns how much depth they lost. An unchanged queue keeps its object, so later stages can compare by identity. */
  private store(read: Queues, before: Queues, current: Queues): number {
    let drained = 0;
    for (const [key, row] of read) {
      if (!current.has(key)) continue;
      const last = before.get(key);
      const queue = last && isDeepStrictEqual(last, row) ? last : row;
      current.set(key, queue);
      drained += Math.max(0, depthOf(last) - depthOf(queue));
      if (last && last !== queue) this.channelActivity.explain(key, queue, last);
      this.hotSet.observe(key, queue, this.usesPlugin ? undefined : last);
    }
    return drained;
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
