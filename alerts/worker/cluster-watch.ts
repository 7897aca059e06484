import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import type { Policy } from "@/lib/config/policy";
import { hotSet } from "@/lib/engine/hot-set";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { Poller } from "@/lib/rabbitmq/poller";
import type { Db } from "@/lib/store/database";
import type { Lease } from "@/lib/store/leases/lease";
import { renameStoredCluster } from "@/lib/store/maintenance/rename-cluster";
import { readSavedClusters } from "@/lib/store/worker/engine-state";
import { duration } from "@/lib/text/quantities";
import { BackgroundTask } from "./background";
import { watchClock } from "./clock-jumps";
import { ClusterRun } from "./cluster-run";
import { createEventLogger } from "./event-logger";
import { addressesOf, findSuccessor, overlap } from "./identity";
import type { Job, WorkerContext } from "./job";

/** Far longer than any poll's deadline. */
const STUCK_AFTER_MS = 180_000;
const WORKER = { host: hostname(), pid: process.pid };

/** Polls and judges one cluster, one tick at a time and whatever the others do. It follows the cluster out of the config. */
export class ClusterWatch implements Job {
  /** "waiting": it may be a stored cluster under a new name, and that one's watch has yet to say. "ended": it has left the config. */
  phase: "new" | "waiting" | "watching" | "ended" = "new";
  private run: ClusterRun;
  private source: { connection: ClusterConnection; poller: Poller } | undefined;
  /** The last one that had this cluster in it. */
  private policy: Policy;
  private ticking: Promise<void> | undefined;
  private startedAt = -Infinity;
  private paused = false;
  private unjudgedJumpMs = 0;
  private readonly clockJump = watchClock();
  private readonly joining = new BackgroundTask(() => this.join());
  private readonly storeUse;
  private readonly logEvents;

  constructor(
    private readonly name: string,
    public lease: Lease | null,
    private readonly context: WorkerContext,
  ) {
    this.policy = context.config().policy;
    this.storeUse = context.storeHealth.newJob();
    this.logEvents = createEventLogger(context.log);
    this.run = this.newRun();
  }

  get working(): boolean {
    return this.run.saving.succeeded && performance.now() - this.startedAt < STUCK_AFTER_MS;
  }

  get addresses(): string[] {
    return this.run.identity.addresses;
  }

  /** Does nothing while the last tick runs, or just after it began. A bug in here rejects unhandled, which ends the process. */
  tick(): void {
    if (this.paused || this.ticking || performance.now() - this.startedAt < this.context.config().pollIntervalSeconds * 500) return;
    this.startedAt = performance.now();
    this.ticking = this.runTick().finally(() => (this.ticking = undefined));
  }

  /** A poll under way is dropped: it has changed nothing yet. */
  async pause(): Promise<void> {
    this.paused = true;
    this.source?.poller.close();
    await this.ticking;
  }

  async close(replaced: boolean, db?: Db): Promise<void> {
    const { run, context } = this;
    await Promise.all([context.delivery.unregister(run), this.pause()]);
    if (!replaced) await run.saveAll();
    else if (db) await this.storeUse.attempt("hand its pages over", () => run.handOver(db));
    this.storeUse.end();
  }

  private newRun(): ClusterRun {
    const run = new ClusterRun(this.name, this.context, this.storeUse);
    this.context.delivery.register(run);
    return run;
  }

  private async runTick(): Promise<void> {
    const { context } = this;
    const { clusters, policy } = context.config();
    const connection = clusters.find(({ name }) => name === this.name);
    if (this.phase === "ended") return connection ? this.startAfresh() : this.run.save();
    // The first tick waits for the stored state, unless the store fails. From then on it is asked in the background.
    if (this.lease && !this.run.lease) await (this.phase === "watching" ? this.joining.requestBriefly() : this.joining.request());
    if (this.paused || this.phase === "waiting") return;
    if (connection) {
      if (this.phase === "new" && context.isWatchedUnderOldName(addressesOf(connection))) return;
      this.policy = policy;
      await this.poll(connection);
    } else if (!context.isConfigured(this.name)) await this.leave();
    // Otherwise only another worker's config has it, and the lease is about to go there.
  }

  private async startAfresh(): Promise<void> {
    await this.context.delivery.unregister(this.run);
    await this.run.saveAll();
    [this.run, this.source, this.phase] = [this.newRun(), undefined, "new"];
  }

  private async join(): Promise<boolean> {
    const { name, lease, context } = this;
    if (this.phase === "waiting") this.phase = "new";
    if (!lease || this.run.lease) return true;
    return this.storeUse.attempt(`read the state of ${name}`, async () => {
      const { clusters } = context.config();
      const all = await readSavedClusters(lease.db);
      const saved = all.find((one) => one.name === name);
      const addresses = clusters.filter((one) => one.name === name).flatMap(addressesOf);
      const mayBeRenamed = all
        .filter((one) => !clusters.some(({ name }) => name === one.name))
        .some((old) => overlap(old.identity.addresses, addresses) || !(context.isConfigured(old.name) || context.storeHealth.failing()));
      if (saved || !mayBeRenamed || addresses.length === 0 || this.phase === "watching") await this.run.join(lease, saved);
      else this.phase = "waiting";
    });
  }

  private async poll(connection: ClusterConnection): Promise<void> {
    const { run, policy } = this;
    this.phase = "watching";
    this.noteClockJump();
    if (!this.source || !isDeepStrictEqual(this.source.connection, connection)) {
      this.source?.poller.close();
      this.source = { connection, poller: this.context.pollerFor(connection) };
    }
    const askedAt = performance.now();
    const { poller } = this.source;
    let snapshot = await poller.poll(hotSet(run.state, policy));
    const pollSeconds = (performance.now() - askedAt) / 1000;
    if (!this.paused) await run.refreshInputs();
    // A poll that straddles a jump has times from both clocks.
    if (this.paused || this.noteClockJump()) return;
    if (this.unjudgedJumpMs !== 0) {
      snapshot = { ...snapshot, clockJumpMs: this.unjudgedJumpMs };
      this.unjudgedJumpMs = 0;
      run.journal.checkpoint();
    }
    const tick = run.judge(connection, snapshot, this.presentPolicy(), pollSeconds);
    run.journal.addPolling({ ...poller.cost(), worker: WORKER }, snapshot.at);
    const saved = run.saveAndSend();
    this.logEvents(tick);
    await saved;
  }

  /** The config may be reloaded during a poll. A cluster that has left it keeps its rules and routes, but not its receivers. */
  private presentPolicy(): Policy {
    const { policy } = this.context.config();
    if (policy.clusters.some(({ name }) => name === this.name)) return policy;
    if (this.policy.receivers !== policy.receivers) this.policy = { ...this.policy, receivers: policy.receivers };
    return this.policy;
  }

  /** A poller times its requests by the wall clock, so a new one takes over. */
  private noteClockJump(): boolean {
    const jumpMs = this.clockJump();
    if (jumpMs === 0) return false;
    this.context.log.warn(`The clock was set ${jumpMs > 0 ? "forward" : "back"} by ${duration(Math.abs(jumpMs) / 1000)}.`);
    this.unjudgedJumpMs += jumpMs;
    this.source?.poller.close();
    this.source = undefined;
    return true;
  }

  /** The name has left the config. If the broker has not, all goes to its new name, and it is watched from here until that is done. */
  private async leave(): Promise<void> {
    const { run, context } = this;
    const { clusters } = context.config();
    let successor = clusters.find((one) => overlap(this.addresses, addressesOf(one)));
    const { lease } = run;
    if (lease && !run.saving.failing) {
      await this.storeUse.attempt(`find the new name of ${this.name}`, async () => {
        const saved = await readSavedClusters(lease.db);
        const added = clusters.filter(({ name }) => !saved.some((one) => one.name === name));
        successor = await findSuccessor(run.identity, added, context.pollerFor);
        if (successor) await this.renameTo(successor.name, lease.db);
      });
    }
    if (this.phase === "ended" || (this.lease && !lease && !successor)) return;
    if (successor) return this.poll({ ...successor, name: this.name });
    this.phase = "ended";
    this.source?.poller.close();
    context.log.info("No longer in the config, so its incidents end.");
    run.switchOff(this.presentPolicy());
    await run.saveAndSend();
  }

  private async renameTo(name: string, db: Db): Promise<void> {
    const { run, context } = this;
    await context.delivery.unregister(run);
    try {
      if (!(await run.saveAll())) return;
      await renameStoredCluster(db, this.name, name);
      [this.phase, run.lease] = ["ended", null];
      this.source?.poller.close();
      context.log.info(`Renamed to ${name}. Its incidents, history and baselines carry on.`);
    } finally {
      if (this.phase !== "ended") context.delivery.register(run);
    }
  }
}
