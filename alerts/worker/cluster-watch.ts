import { isDeepStrictEqual } from "node:util";
import type { EngineState } from "@/lib/engine/state";
import { type Inputs, step, switchOff } from "@/lib/engine/step";
import { hotSet } from "@/lib/engine/hot-set";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { Poller } from "@/lib/rabbitmq/poller";
import { openAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { Journal } from "@/lib/store/worker/journal";
import { currentSilences } from "@/lib/store/alerting/silences";
import { duration } from "@/lib/text/quantities";
import { watchClock } from "./clock-jumps";
import { createNarrator } from "./narrator";
import { restoreState } from "./restore";
import type { Shift, Surroundings } from "./shift";

interface Judged {
  state: EngineState;
  journal: Journal;
}

/** Far longer than any poll's deadline. */
const STUCK_AFTER_MS = 180_000;

/** Polls, judges and commits for one cluster, one tick at a time and whatever the others do. */
export class ClusterWatch implements Shift {
  /** It has left the config, and its incidents have ended. */
  private removed = false;
  private judged: Judged | undefined;
  private source: { connection: ClusterConnection; poller: Poller } | undefined;
  private running: Promise<void> | undefined;
  private startedAt = -Infinity;
  private committed = false;
  private leaving = false;
  private stopping = false;
  private wishes: Omit<Inputs, "policy"> = { silences: [], acknowledgements: [] };
  private readonly clockJump = watchClock();
  private unjudgedJumpMs = 0;
  private readonly narrate;

  constructor(
    private readonly name: string,
    private readonly around: Surroundings,
  ) {
    this.narrate = createNarrator(around.log);
  }

  get working(): boolean {
    return this.committed && performance.now() - this.startedAt < STUCK_AFTER_MS;
  }

  /** Does nothing while the last tick runs, or hard on its heels. A bug in here rejects unhandled, which ends the process. */
  tick(): void {
    if (this.running || performance.now() - this.startedAt < this.around.config().pollIntervalSeconds * 500) return;
    this.startedAt = performance.now();
    this.running = this.run().finally(() => (this.running = undefined));
  }

  /** A poll under way is dropped: it has changed nothing yet. */
  async stop(): Promise<void> {
    this.stopping = true;
    this.source?.poller.close();
    await this.running;
    if (!this.judged || this.removed) return;
    this.judged.journal.checkpoint();
    await this.commit(this.judged.journal);
  }

  private async run(): Promise<void> {
    const { config, isConfigured, health } = this.around;
    const connection = config().clusters.find(({ name }) => name === this.name);
    if (this.removed && !connection) return;
    if (this.removed) [this.judged, this.source, this.removed, this.leaving] = [undefined, undefined, false, false];
    if (!this.judged) await health.attempt(`read the state of ${this.name}`, () => this.restore());
    if (this.stopping || !this.judged) return;
    if (connection && !this.leaving) await this.poll(connection, this.judged);
    // If only another worker's config has it, the lease is about to go there.
    else if (this.leaving || !isConfigured(this.name)) await this.leave(this.judged);
  }

  private async restore(): Promise<void> {
    const state = await restoreState(this.around.db, this.name, this.around.config().policy);
    this.judged = { state, journal: new Journal(this.name, state) };
  }

  private async poll(connection: ClusterConnection, { state, journal }: Judged): Promise<void> {
    this.noteClockJump();
    if (!this.source || !isDeepStrictEqual(this.source.connection, connection)) {
      this.source?.poller.close();
      this.source = { connection, poller: this.around.pollerFor(connection) };
    }
    const askedAt = performance.now();
    let snapshot = await this.source.poller.poll(() => hotSet(state, this.around.config().policy));
    const pollSeconds = (performance.now() - askedAt) / 1000;
    if (this.stopping) return;
    const inputs = await this.readInputs();
    // A poll that straddles a jump has times from both clocks.
    if (this.noteClockJump()) return;
    if (this.unjudgedJumpMs !== 0) {
      snapshot = { ...snapshot, clockJumpMs: this.unjudgedJumpMs };
      this.unjudgedJumpMs = 0;
      journal.checkpoint();
    }
    const now = Date.now();
    journal.addInput({ now, snapshot }, inputs.policy);
    const tick = step(state, snapshot, inputs, now);
    journal.addTick(tick, now, this.around.config().pollIntervalSeconds, pollSeconds);
    await this.commit(journal);
    this.narrate(tick);
  }

  /** A poller times its requests by the wall clock, so a new one takes over. */
  private noteClockJump(): boolean {
    const jumpMs = this.clockJump();
    if (jumpMs === 0) return false;
    this.around.log.warn(`The clock was set ${jumpMs > 0 ? "forward" : "back"} by ${duration(Math.abs(jumpMs) / 1000)}.`);
    this.unjudgedJumpMs += jumpMs;
    this.source?.poller.close();
    this.source = undefined;
    return true;
  }

  private async leave({ state, journal }: Judged): Promise<void> {
    if (!this.leaving) {
      this.leaving = true;
      this.source?.poller.close();
      this.around.log.info("No longer in the config, so its incidents end.");
      journal.addRemoval(switchOff(state, await this.readInputs(), Date.now()));
    }
    await this.commit(journal);
    this.removed = this.committed;
  }

  /** If the store cannot be read, the last known silences and acknowledgements stand. */
  private async readInputs(): Promise<Inputs> {
    const { db, config, health } = this.around;
    await health.attempt("read the silences", async () => {
      this.wishes = { silences: await currentSilences(db, Date.now()), acknowledgements: await openAcknowledgements(db) };
    });
    return { policy: config().policy, ...this.wishes };
  }

  private async commit(journal: Journal): Promise<void> {
    const { db, dispatch, health } = this.around;
    // Otherwise the store could say that a receiver was told, with the message only in memory.
    if (!this.committed) await dispatch.settle();
    this.committed = await health.attempt(`save the state of ${this.name}`, async () => dispatch.send(await journal.commit(db), true));
    if (!this.committed) dispatch.send(journal.takeMessages(), false);
  }
}
