/**
 * Watches the queues of a cluster that is too large to list at every poll. Those in focus are read between sweeps. The rest are known from
 * a rare sweep with statistics, and come into focus when a cheap sweep of depths, or their consumers' channels, show a change.
 */
import { isDeepStrictEqual } from "node:util";
import type { Detail, QueuesRead } from "@/lib/rabbitmq/management/replies/queues";
import type { Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Chosen, type ChosenQueues, noneChosen } from "./planned-reads";
import { takeInFindings } from "./depth-sweep";
import { Focus, isRunning } from "./hot-set";
import { NamePatterns } from "./name-pattern";
import { type Plan, planReads } from "./plan";
import { Stirrings } from "./channel-activity";
import type { Sweeps } from "./sweeps";
import { UnexplainedDepth, depthOf } from "./unexplained-depth";

/** What the queues in focus get although a sweep has used up the poll's time. */
const LEAST_MS = 1500;
/** How long sweeps stand in for requests by name that do not get through. */
const DENIAL_MS = 120_000;
/** A sweep of depths asks the queues themselves, and the statistics take this long to show the same. */
const STATISTICS_LAG_MS = 9000;

type Queues = Map<string, Queue>;

/** Gives the `keyOf` each queue on which an alert or a rule rests even while it is empty. Those are read at every sweep. */
export type Watched = () => string[];

export class LargeEstate {
  readonly focus = new Focus();
  /** The Prometheus plugin gives the counts, so only what it lacks is asked for here. */
  isRelieved = false;
  /** The plugin has the same queues as the last sweep. */
  isConfirmed = false;
  private readonly stirrings = new Stirrings();
  private readonly unexplained = new UnexplainedDepth();
  private patterns: NamePatterns | undefined;
  private seesChannels = true;
  private readonly notFound = new Set<string>();
  private deniesUntil = -Infinity;
  /** The queues that have been read since the sweep that is under way was asked for. */
  private readonly overtaken = new Set<string>();

  constructor(
    readonly sweeps: Sweeps,
    readonly chosen: ChosenQueues,
  ) {}

  /** Takes in the first list that is too long. What holds messages is worth a second look. */
  begin(known: Queues): void {
    for (const [key, queue] of known) if (depthOf(queue) > 0) this.focus.doubt(key, queue);
  }

  /** Call after each poll. Null where the user may see only their own. */
  noteClients(clients: Pick<Snapshot, "channels" | "consumers"> | null): void {
    this.seesChannels = clients !== null && clients.channels.status !== "failed" && clients.consumers.status !== "failed";
    if (!clients || this.isRelieved) return;
    const { channels, consumers } = clients;
    if (consumers.status === "seen") this.doubt(this.stirrings.takeConsumers(consumers.value));
    if (channels.status === "seen") this.stirrings.takeChannels(channels.value);
    this.doubt(this.stirrings.takeSuspects((key) => this.focus.has(key)));
  }

  /** `known` is the last sweep with statistics, which this keeps up to date. */
  async read(
    deadline: number,
    known: Queues,
    detail: Detail,
    totalDepth: number | null,
    watched: Watched,
  ): Promise<QueuesRead & { fellShort: boolean }> {
    const { sweeps, isRelieved } = this;
    const foundBefore = sweeps.scout.value?.byKey;
    const circumstances = {
      rows: known.size,
      detail,
      seesTraffic: isRelieved || this.seesChannels,
      isConfirmed: isRelieved && this.isConfirmed,
    };
    const { swept, found } = await sweeps.read(deadline, circumstances);
    const sweep = swept ?? found ?? null;
    const inDoubt = new Set(found && takeInFindings(known, found.byKey, foundBefore, found.complete));
    if (!isRelieved) this.doubt(inDoubt, STATISTICS_LAG_MS);
    const named = found && !isRelieved ? watched().filter((key) => isRunning(known.get(key))) : [];
    this.doubt(named);
    for (const key of named) inDoubt.add(key);
    if (sweep) for (const key of this.noteListed(sweep.byKey)) inDoubt.add(key);

    const plan = this.plan(known, sweep !== null);
    const isCovered = detail === "settings" || (swept && this.overtaken.size === 0);
    const chosen = isCovered ? noneChosen() : await this.readChosen(deadline, plan, detail);
    const current = swept?.byKey ?? known;
    const drained = this.takeIn(swept ? this.withNewer(current, known, chosen) : chosen.rows, known, current);
    if (sweeps.list.isWaiting) for (const key of chosen.rows.keys()) this.overtaken.add(key);
    else if (swept) this.overtaken.clear();

    // A sweep of depths vouches only for the queues that stand still. An old count passed on as new would look like a hung consumer.
    const isVouchedFor = (key: string) => sweep?.byKey.has(key) && (swept || isRelieved || !(inDoubt.has(key) || this.focus.isBusy(key)));
    const rows: Queue[] = [];
    for (const [key, queue] of current) if (chosen.rows.has(key) || isVouchedFor(key)) rows.push(queue);
    const isWhole = rows.length === current.size;
    if (found && !isWhole) sweeps.needStatistics("usual");
    if (!isRelieved && this.unexplained.isGrowing(totalDepth, current.values(), drained, sweep !== null)) sweeps.hurry();
    return { rows, sweep, isWhole, consumers: chosen.consumers, fellShort: chosen.fellShort };
  }

  private doubt(keys: Iterable<string>, forMs = 0): void {
    const known = this.sweeps.list.value?.byKey;
    for (const key of keys) {
      const queue = known?.get(key);
      if (queue) this.focus.doubt(key, queue, forMs);
    }
  }

  /** Gives the queues that are listed although they were not found by name, as behind a proxy that decodes the "%2F" of a vhost. */
  private noteListed(listed: Queues): string[] {
    this.patterns = undefined;
    this.focus.keepOnly(listed);
    const denied = [...this.notFound].filter((key) => isRunning(listed.get(key)));
    this.notFound.clear();
    if (denied.length > 0) this.deniesUntil = Date.now() + DENIAL_MS;
    return denied;
  }

  private plan(known: Queues, wantsAll: boolean): Plan {
    const plan = planReads(
      this.focus.ranked().filter(({ standing }) => standing === "troubled" || !this.isRelieved),
      {
        queues: known.size,
        share: this.chosen.share,
        wantsAll,
        isVouchedFor: (key) => this.stirrings.vouchesFor(key),
        findPattern: (names) => (this.patterns ??= new NamePatterns(Array.from(known.values(), ({ name }) => name))).find(names),
      },
    );
    if (plan.isCrowded || Date.now() < this.deniesUntil) this.sweeps.needStatistics(this.isRelieved ? "relaxed" : "hurried");
    return plan;
  }

  private async readChosen(deadline: number, plan: Plan, detail: Detail): Promise<Chosen> {
    const chosen = await this.chosen.read(Math.max(deadline, Date.now() + LEAST_MS), plan, detail);
    for (const key of chosen.notFound) {
      this.focus.forget(key);
      this.notFound.add(key);
      this.sweeps.hurry();
    }
    return chosen;
  }

  /** A slow sweep tells of the past, and its totals would seem to fall. */
  private withNewer(swept: Queues, known: Queues, chosen: Chosen): Queues {
    for (const key of [...this.overtaken, ...chosen.rows.keys()]) {
      const newer = chosen.rows.get(key) ?? known.get(key);
      if (newer && isRunning(swept.get(key))) swept.set(key, newer);
    }
    return swept;
  }

  /** Gives how much depth those that were read have lost. One that has not changed keeps its object, which spares everyone a comparison. */
  private takeIn(read: Queues, before: Queues, current: Queues): number {
    let drained = 0;
    for (const [key, row] of read) {
      if (!current.has(key)) continue;
      const last = before.get(key);
      const queue = last && isDeepStrictEqual(last, row) ? last : row;
      current.set(key, queue);
      drained += Math.max(0, depthOf(last) - depthOf(queue));
      if (last && last !== queue) this.stirrings.explain(key, queue, last);
      if (!this.isRelieved) this.focus.observe(key, queue, last);
    }
    return drained;
  }
}
