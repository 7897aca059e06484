/**
 * Watches a cluster that is too large to list at every poll. Queues in the hot set are read between sweeps. The rest are known from
 * a rare sweep with statistics, and join the hot set when a depth sweep or their consumers' channels show a change.
 */
import { isDeepStrictEqual } from "node:util";
import type { Detail, QueuesRead } from "@/lib/rabbitmq/management/replies/queues";
import type { Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type PlanResult, type PlannedReads, emptyResult } from "./planned-reads";
import { applyDepthSweep } from "./depth-sweep";
import { HotSet, isRunning } from "./hot-set";
import { NamePatterns } from "./name-pattern";
import { type Plan, planReads } from "./plan";
import { ChannelActivity } from "./channel-activity";
import type { Sweeps } from "./sweeps";
import { UnexplainedDepth, depthOf } from "./unexplained-depth";

/** The least time that the hot set gets, even if a sweep has used up the poll's. */
const LEAST_MS = 1500;
/** How long sweeps replace requests by name, once those fail for queues that exist. */
const BY_NAME_RETRY_MS = 120_000;
/** A sweep of depths asks the queues themselves, and the statistics take this long to show the same. */
const STATISTICS_LAG_MS = STATISTICS_LAG_SECONDS * 1000;

type Queues = Map<string, Queue>;

/** Returns the `keyOf` each queue that the engine needs even while it is empty. Those are read at every sweep. */
export type Watched = () => string[];

export class LargeCluster {
  readonly hotSet = new HotSet();
  /** The Prometheus plugin gives the counts, so only what it lacks is asked for here. */
  usesMetrics = false;
  /** The plugin has the same queues as the last sweep. */
  isConfirmed = false;
  private readonly channelActivity = new ChannelActivity();
  private readonly unexplained = new UnexplainedDepth();
  private patterns: NamePatterns | undefined;
  private seesChannels = true;
  private readonly notFound = new Set<string>();
  private byNameFailsUntil = -Infinity;
  /** The queues that have been read since the sweep that is under way was asked for. */
  private readonly readSinceSweep = new Set<string>();

  constructor(
    readonly sweeps: Sweeps,
    readonly planned: PlannedReads,
  ) {}

  /** Call with the first list that is too long for every poll. Queues that hold messages start in the hot set. */
  begin(known: Queues): void {
    for (const [key, queue] of known) if (depthOf(queue) > 0) this.hotSet.markStale(key, queue);
  }

  /** Call after each poll. `clients` is null if the user may see only their own. */
  noteClients(clients: Pick<Snapshot, "channels" | "consumers"> | null): void {
    this.seesChannels = clients !== null && clients.channels.status !== "failed" && clients.consumers.status !== "failed";
    if (!clients || this.usesMetrics) return;
    const { channels, consumers } = clients;
    if (consumers.status === "seen") this.markStale(this.channelActivity.takeConsumers(consumers.value));
    if (channels.status === "seen") this.channelActivity.takeChannels(channels.value);
    this.markStale(this.channelActivity.takeSuspects((key) => this.hotSet.has(key)));
  }

  /** `known` is the last sweep with statistics, which this keeps up to date. */
  async read(
    deadline: number,
    known: Queues,
    detail: Detail,
    totalDepth: number | null,
    watched: Watched,
  ): Promise<QueuesRead & { fellShort: boolean }> {
    const { sweeps, usesMetrics } = this;
    const foundBefore = sweeps.depthSweep.value?.byKey;
    const conditions = {
      rows: known.size,
      detail,
      seesTraffic: usesMetrics || this.seesChannels,
      isConfirmed: usesMetrics && this.isConfirmed,
    };
    const { swept, found } = await sweeps.read(deadline, conditions);
    const sweep = swept ?? found ?? null;
    const stale = new Set(found && applyDepthSweep(known, found.byKey, foundBefore, found.complete));
    if (!usesMetrics) this.markStale(stale, STATISTICS_LAG_MS);
    const named = found && !usesMetrics ? watched().filter((key) => isRunning(known.get(key))) : [];
    this.markStale(named);
    for (const key of named) stale.add(key);
    if (sweep) for (const key of this.noteListed(sweep.byKey)) stale.add(key);

    const plan = this.plan(known, sweep !== null);
    const isCovered = detail === "settings" || (swept && this.readSinceSweep.size === 0);
    const planned = isCovered ? emptyResult() : await this.readPlan(deadline, plan, detail);
    const current = swept?.byKey ?? known;
    const drained = this.store(swept ? this.withNewer(current, known, planned) : planned.rows, known, current);
    if (sweeps.list.isWaiting) for (const key of planned.rows.keys()) this.readSinceSweep.add(key);
    else if (swept) this.readSinceSweep.clear();

    // A depth sweep confirms only the queues that have not changed. A stale count passed on as new would look like a hung consumer.
    const isCurrent = (key: string) => sweep?.byKey.has(key) && (swept || usesMetrics || !(stale.has(key) || this.hotSet.isBusy(key)));
    const rows: Queue[] = [];
    for (const [key, queue] of current) if (planned.rows.has(key) || isCurrent(key)) rows.push(queue);
    const isWhole = rows.length === current.size;
    if (found && !isWhole) sweeps.needStatistics("usual");
    if (!usesMetrics && this.unexplained.isGrowing(totalDepth, current.values(), drained, sweep !== null)) sweeps.hurry();
    return { rows, sweep, isWhole, consumers: planned.consumers, fellShort: planned.fellShort };
  }

  private markStale(keys: Iterable<string>, forMs = 0): void {
    const known = this.sweeps.list.value?.byKey;
    for (const key of keys) {
      const queue = known?.get(key);
      if (queue) this.hotSet.markStale(key, queue, forMs);
    }
  }

  /** Gives the queues that are listed although they were not found by name, as behind a proxy that decodes the "%2F" of a vhost. */
  private noteListed(listed: Queues): string[] {
    this.patterns = undefined;
    this.hotSet.keepOnly(listed);
    const denied = [...this.notFound].filter((key) => isRunning(listed.get(key)));
    this.notFound.clear();
    if (denied.length > 0) this.byNameFailsUntil = Date.now() + BY_NAME_RETRY_MS;
    return denied;
  }

  private plan(known: Queues, wantsAll: boolean): Plan {
    const plan = planReads(
      this.hotSet.ranked().filter(({ priority }) => priority === "troubled" || !this.usesMetrics),
      {
        queues: known.size,
        share: this.planned.share,
        wantsAll,
        keepsUp: (key) => this.channelActivity.keepsUp(key),
        findPattern: (names) => (this.patterns ??= new NamePatterns(Array.from(known.values(), ({ name }) => name))).find(names),
      },
    );
    if (plan.isCrowded || Date.now() < this.byNameFailsUntil) this.sweeps.needStatistics(this.usesMetrics ? "relaxed" : "hurried");
    return plan;
  }

  private async readPlan(deadline: number, plan: Plan, detail: Detail): Promise<PlanResult> {
    const planned = await this.planned.read(Math.max(deadline, Date.now() + LEAST_MS), plan, detail);
    for (const key of planned.notFound) {
      this.hotSet.forget(key);
      this.notFound.add(key);
      this.sweeps.hurry();
    }
    return planned;
  }

  /** Prefers rows that were read while the sweep was under way. The sweep's older counters would seem to fall. */
  private withNewer(swept: Queues, known: Queues, planned: PlanResult): Queues {
    for (const key of [...this.readSinceSweep, ...planned.rows.keys()]) {
      const newer = planned.rows.get(key) ?? known.get(key);
      if (newer && isRunning(swept.get(key))) swept.set(key, newer);
    }
    return swept;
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
      if (!this.usesMetrics) this.hotSet.observe(key, queue, last);
    }
    return drained;
  }
}
