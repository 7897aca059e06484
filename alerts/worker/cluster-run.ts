import { chartFor } from "@/alerts/chart/chart";
import type { OutboxOwner } from "@/alerts/delivery/destination";
import { Outbox } from "@/alerts/delivery/outbox";
import { Resync } from "@/alerts/delivery/resync";
import type { Policy } from "@/lib/config/policy";
import { forgetCaches } from "@/lib/engine/caches";
import type { Incident } from "@/lib/engine/incidents/incident";
import { joinStates } from "@/lib/engine/join-states";
import { RECENT_SECONDS } from "@/lib/engine/observe/changes/log";
import { type EngineState, newState } from "@/lib/engine/state";
import { type Inputs, type Tick, step, switchOff } from "@/lib/engine/step";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { Feedback, Note, Snapshot } from "@/lib/rabbitmq/snapshot";
import { openAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { readHealth } from "@/lib/store/alerting/deliveries";
import { feedbackAfter } from "@/lib/store/alerting/feedback";
import { entryKey, forgetHandedOver, handOverEntries, outboxWriter, readHandedOver, readOutbox } from "@/lib/store/alerting/outbox";
import { currentSilences } from "@/lib/store/alerting/silences";
import { notesSince } from "@/lib/store/changes";
import type { Db } from "@/lib/store/database";
import type { Lease } from "@/lib/store/leases/lease";
import type { Identity, SavedCluster } from "@/lib/store/worker/engine-state";
import { Journal } from "@/lib/store/worker/journal";
import { isTicking } from "@/lib/store/worker/status";
import { BackgroundTask } from "./background";
import { clusterId, identityOf } from "./identity";
import type { WorkerContext } from "./job";
import { restoreState } from "./restore";
import type { StoreUse } from "./store-health";

/** One cluster's engine state and outbox. They live in memory, and the store follows in the background. */
export class ClusterRun implements OutboxOwner {
  readonly state: EngineState;
  readonly outbox;
  readonly journal;
  readonly saving = new BackgroundTask(() => this.commit());
  identity: Identity = { addresses: [], brokerName: null };
  /** Set once what the store had of this cluster has been taken in. Until then nothing is saved. */
  lease: Lease | null = null;
  private readonly resync;
  private readonly reading = new BackgroundTask(() => this.readInputs());
  private inputs: Omit<Inputs, "policy"> = { silences: [], acknowledgements: [] };
  private notes: Note[] = [];
  private feedback: Feedback[] = [];
  private handedOver: string[] = [];
  private savedTo: Db | null = null;
  private everSaved = false;
  private ticked = false;
  private holding = false;
  private stopped = false;

  constructor(
    private readonly name: string,
    private readonly context: WorkerContext,
    private readonly storeUse: StoreUse,
  ) {
    this.state = newState(name);
    this.journal = new Journal(name, this.state);
    this.outbox = new Outbox(name, () => clusterId(name, this.identity, context.config().clusters));
    this.resync = new Resync(this.outbox);
    this.resync.doubt();
  }

  /** What was stored before a crash may have ended since, so nothing goes out before the first tick. */
  maySend = (): boolean => this.ticked && !this.holding && (this.lease?.allowsSending() ?? true);

  save = (): Promise<void> => this.saving.requestBriefly();

  openIncidents = (): readonly Incident[] => this.state.alertState.incidents;

  chartFor: OutboxOwner["chartFor"] = (message) => (this.lease ? chartFor(message, this.lease.db, this.context.log) : undefined);

  /** Takes in what the store has, keeping the incidents that were opened without it. */
  async join(lease: Lease, saved: SavedCluster | undefined): Promise<void> {
    const { name, context, resync } = this;
    const { db } = lease;
    const stored = saved && (await restoreState(db, name, context.config().policy, (error) => context.storeHealth.noteError(error)));
    const [entries, health] = [await readOutbox(db, name), await readHealth(db)];
    const dropped = stored ? joinStates(this.state, stored) : [];
    if (saved?.identity.brokerName || !this.ticked) this.identity = saved?.identity ?? this.identity;
    this.journal.saveAllAgain(dropped);
    this.outbox.adopt(entries, true);
    context.delivery.restored(this.outbox, health);
    [this.lease, this.savedTo] = [lease, db];

    // A worker that ended without saving, long after its last saved tick, may have been paging from memory.
    const lastTick = { tickedAt: saved?.tickedAt ?? 0, pollIntervalSeconds: context.config().pollIntervalSeconds };
    const hasGap = saved?.status === "running" && !isTicking(lastTick, Date.now());
    if (hasGap) context.storeHealth.endEarlierNotice();
    if (hasGap || saved?.status === "unsure" || context.storeHealth.replaced) resync.doubt();
    else resync.trust();
    if (this.ticked) resync.orphans.reconfirmPages();
  }

  /** If the store cannot be read, the last known silences and acknowledgements stand. */
  refreshInputs = (): Promise<void> => this.reading.requestBriefly();

  judge(connection: ClusterConnection, polled: Snapshot, policy: Policy, pollSeconds: number): Tick {
    const { state, journal, outbox, context } = this;
    // Notes and feedback go in with the poll, so that history holds them.
    const notes = this.notes.filter(({ id }) => !state.memory.recentChanges.some((known) => known.id === id));
    const feedback = this.feedback.filter(({ position }) => position > state.memory.feedbackTaken);
    const snapshot = { ...polled, ...(notes.length > 0 && { notes }), ...(feedback.length > 0 && { feedback }) };
    const { overview, queues } = snapshot;
    const now = Date.now();
    this.identity = identityOf(connection, this.identity, overview.status === "seen" ? overview.value.clusterName : null);
    this.followStoreFile();
    journal.addInput({ now, snapshot }, policy);
    const tick = step(state, snapshot, { policy, ...this.inputs }, now);
    journal.addTick(tick, now, context.config().pollIntervalSeconds, pollSeconds);
    context.delivery.enqueue(outbox, tick.messages);
    this.resync.afterTick(state, queues.status !== "failed", context.delivery.recipients(), now);
    this.ticked = true;
    return tick;
  }

  /** Ends the cluster's incidents, and whatever else is open at a destination. */
  switchOff(policy: Policy): void {
    const { outbox, context } = this;
    const news = switchOff(this.state, { policy, ...this.inputs }, Date.now());
    this.journal.addRemoval(news);
    context.delivery.enqueue(outbox, news.messages);
    for (const { destination, capabilities } of context.delivery.recipients()) {
      for (const entry of outbox.entries.values()) {
        if (entry.destination === destination) outbox.end(entry, "switched-off", capabilities, Date.now());
      }
    }
    this.resync.trust();
    this.ticked = true;
  }

  /** A message that is saved before it is sent has the same id after a crash, so a store that is well gets a moment to save the tick. */
  async saveAndSend(): Promise<void> {
    this.holding = true;
    await this.save();
    this.holding = false;
    this.context.delivery.wake();
  }

  /** Says whether everything is in the store. */
  async saveAll(): Promise<boolean> {
    this.stopped = true;
    this.journal.checkpoint();
    await this.saving.request();
    this.stopped = false;
    return this.saving.succeeded;
  }

  /** Leaves what was sent without being saved to the worker that has taken over, which ends it. */
  async handOver(db: Db): Promise<void> {
    const open = this.outbox.unsaved().filter(({ delivered, pending }) => delivered || pending.some(({ maybeSent }) => maybeSent));
    const entries = open.map((entry) => ({ ...entry, delivered: entry.delivered ?? entry.pending[0]?.report ?? null, pending: [] }));
    if (entries.length > 0)
      await handOverEntries(
        db,
        this.name,
        entries.filter(({ delivered }) => !delivered?.ended),
      );
  }

  /** A SQLite file that has replaced a damaged or deleted one may lack anything. */
  private followStoreFile(): void {
    if (!this.lease || this.lease.db === this.savedTo) return;
    this.savedTo = this.lease.db;
    this.journal.saveAllAgain();
    forgetCaches(this.state);
    for (const entry of this.outbox.entries.values()) this.outbox.touch(entry);
  }

  private async readInputs(): Promise<boolean> {
    const { lease, name } = this;
    if (!lease) return false;
    return this.storeUse.attempt("read the silences", async () => {
      this.inputs = { silences: await currentSilences(lease.db, Date.now()), acknowledgements: await openAcknowledgements(lease.db) };
      this.notes = await notesSince(lease.db, name, Date.now() - RECENT_SECONDS * 1000);
      this.feedback = await feedbackAfter(lease.db, name, this.state.memory.feedbackTaken);
      const entries = await readHandedOver(lease.db, name);
      if (entries.length === 0) return;
      // The other worker may also have ended a page that is open here.
      this.resync.orphans.reconfirmPages();
      this.outbox.adopt(entries, false);
      this.handedOver = entries.map(entryKey);
    });
  }

  private async commit(): Promise<boolean> {
    const { lease, name, identity, resync } = this;
    if (!lease) return false;
    const status = resync.inDoubt ? "unsure" : this.stopped ? "stopped" : "running";
    const handedOver = this.handedOver.splice(0);
    const saved = await this.storeUse.attempt(`save the state of ${name}`, () =>
      this.outbox.save((changes) => {
        const writeOutbox = outboxWriter(name, changes);
        const saveOutbox = (trx: Db) => writeOutbox(trx).then(() => forgetHandedOver(trx, name, handedOver));
        return this.journal.commit(lease.db, { identity, status, saveOutbox });
      }),
    );
    // If the store takes no writes now, it may have taken none from the last worker either.
    if (!saved && !this.everSaved) resync.doubt();
    this.everSaved ||= saved;
    return saved;
  }
}
