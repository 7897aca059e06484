import type { Policy } from "@/lib/config/policy";
import { isDeepStrictEqual } from "node:util";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { EngineState } from "@/lib/engine/state";
import type { News, Tick } from "@/lib/engine/step";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { createViewThrottle } from "@/lib/store/views/view-throttle";
import type { ClusterParts } from "@/lib/store/views/clusters";
import { type Changes, commit, noChanges } from "./commit";
import type { Identity } from "./engine-state";
import { CHANGE_KEY, changeRows } from "@/lib/store/changes";
import { mergeChanges } from "@/lib/store/rows/merge-changes";
import { compress } from "@/lib/store/rows/compression";
import type { Db } from "@/lib/store/db";
import type { Recorded } from "@/lib/store/history/format";
import { UNSETTLED_LINE } from "@/lib/store/history/encoder";
import { createRecorder } from "@/lib/store/history/recorder";
import { queueId } from "@/lib/store/rows/ids";
import { eventRow, incidentRow, queueLinks } from "@/lib/store/alerting/incidents";
import { sampleLine } from "@/lib/store/series/samples";
import type { Tables } from "@/lib/store/schema/tables";

const CHECKPOINT_EVERY_MS = 5 * 60_000;
const PARTS = ["consumers", "channels", "connections", "topology"] satisfies (keyof ClusterParts)[];
/** These only serve the pages. A long list is saved less often: one of 10,000 channels every two minutes. */
const PARTS_REST = { leastMs: 30_000, msPerCharacter: 0.04 };
const SERVICES_REST_MS = 4000;
/** A longer wait between two good polls is a gap in the charts. */
const LONGEST_WATCHED_WAIT_MS = 90_000;
/** While the store is failing, history past this much is given up, so that memory lasts for the alerts. */
const MOST_WAITING_CHARACTERS = 32_000_000;

export interface CommitOptions {
  identity: Identity;
  status: Tables["alert_states"]["status"];
  saveOutbox?(trx: Db): Promise<void>;
}

/** For a run of the engine that has no broker behind it, and sends nothing. */
const ALONE: CommitOptions = { identity: { addresses: [], brokerName: null }, status: "stopped" };

/** Gathers what one cluster's ticks give, and holds it until a commit has succeeded. */
export class Journal {
  private changes = noChanges();
  private record;
  private readonly throttle = createViewThrottle();
  private waitingCharacters = 0;
  private watch: Tables["watches"] | null = null;
  private lastTickAt: number | null = null;
  private checkpointAt = -Infinity;
  private savedAlertState: Tables["alert_states"] | null = null;
  private stepped = false;
  /** From then on only the outbox is saved. */
  private removed = false;
  private openIncidents = new Map<string, string>();
  private readonly unsavedParts = new Map<string, { at: number; value: unknown }>();
  private readonly savedParts = new Map<string, { at: number; restMs: number }>();

  constructor(
    private readonly cluster: string,
    private readonly state: EngineState,
  ) {
    this.record = createRecorder(cluster);
  }

  /** Notes a poll. Call it before the engine steps. */
  addInput(recorded: Recorded, policy?: Policy): void {
    if (this.waitingCharacters > MOST_WAITING_CHARACTERS) this.giveUpHistory();
    const { span, tick } = this.record(recorded, this.state, policy);
    if (span) this.changes.spans.push(span);
    this.changes.history.push(tick);
    this.waitingCharacters += tick.lines.length;
    this.lastTickAt = recorded.now;
    this.addWatch(recorded);
    this.addParts(recorded.snapshot, recorded.now);
  }

  /** Notes what the engine made of it. */
  addTick(tick: Tick, now: number, pollIntervalSeconds: number, pollSeconds: number | null = null): void {
    const { cluster, changes } = this;
    const timing = { ticked_at: now, poll_interval_seconds: pollIntervalSeconds, poll_seconds: pollSeconds };
    changes.view = { name: cluster, view: JSON.stringify(tick.cluster), ...timing };
    this.addNews(tick);
    const input = changes.history.at(-1);
    if (tick.unsettled && input) input.lines += UNSETTLED_LINE;

    const queues = new Map<number, QueueView | null>();
    for (const queue of tick.gone) queues.set(queueId({ ...queue, cluster }), null);
    for (const view of tick.queues) queues.set(queueId(view), view);
    for (const [id, view] of this.throttle(queues, now)) changes.queues.set(id, view);
    this.addSamples(queues, now);
    for (const row of tick.changes.flatMap((change) => changeRows(cluster, change)))
      changes.brokerChanges.set(JSON.stringify(CHANGE_KEY.map((column) => row[column])), row);
    if (this.isPartDue("services", now)) this.savePart("services", now, tick.services(), now, SERVICES_REST_MS);
  }

  /** Notes who polls the cluster, and at what cost. */
  addPolling(polling: ClusterParts["polling"], now: number): void {
    if (this.isPartDue("polling", now)) this.savePart("polling", now, polling, now, SERVICES_REST_MS);
  }

  /** Has the next commit save the engine's whole state. */
  checkpoint(): void {
    this.checkpointAt = -Infinity;
  }

  /** Notes how its incidents ended, and has the next commit take the cluster off the dashboard and forget its state. */
  addRemoval(news: News): void {
    this.addNews(news);
    this.changes.removed = this.cluster;
    this.removed = true;
  }

  /** Has the next commit write all that it would for a new store, and start a new span of history. */
  saveAllAgain(droppedIncidents: string[] = []): void {
    this.changes.droppedIncidents = this.changes.droppedIncidents.concat(droppedIncidents);
    this.record = createRecorder(this.cluster);
    this.savedAlertState = null;
    this.openIncidents.clear();
    this.savedParts.clear();
    this.checkpoint();
  }

  /** Ticks may be added while it runs, but only one may run at a time. If it throws, everything is kept for the next. */
  async commit(db: Db, { identity, status, saveOutbox }: CommitOptions = ALONE): Promise<void> {
    const { cluster, changes, lastTickAt: at, savedAlertState: saved, checkpointAt, waitingCharacters } = this;
    const state = this.stepped || !saved ? JSON.stringify(this.state.alertState) : saved.state;
    const row = { cluster, state, identity: JSON.stringify(identity), status };
    if (!this.removed && !isDeepStrictEqual(row, saved)) changes.alertState = row;
    if (!this.removed && at !== null && Math.abs(at - checkpointAt) >= CHECKPOINT_EVERY_MS) {
      changes.checkpoint = { cluster, at, state: compress(JSON.stringify(this.state)) };
      this.checkpointAt = at;
    }
    [this.changes, this.savedAlertState, this.stepped, this.waitingCharacters] = [noChanges(), row, false, 0];
    try {
      await commit(db, changes, saveOutbox);
    } catch (error) {
      this.changes = mergeChanges(changes, this.changes);
      this.waitingCharacters += waitingCharacters;
      throw error;
    }
  }

  private addNews({ incidents, events }: News): void {
    const { changes } = this;
    this.stepped = true;
    const open = incidents.map(incidentRow);
    for (const row of open) if (row.incident !== this.openIncidents.get(row.id)) changes.incidents.set(row.id, row);
    this.openIncidents = new Map(open.map((row) => [row.id, row.incident]));
    for (const [position, event] of events.entries()) {
      if (event.incident.ended) changes.incidents.set(event.incident.id, incidentRow(event.incident));
      changes.events.push(eventRow(event, position));
      for (const link of queueLinks(event.incident)) changes.links.push(link);
    }
  }

  private addSamples(queues: Changes["queues"], at: number): void {
    const lines = Array.from(queues, ([id, view]) => sampleLine(id, view)).join("");
    if (lines) this.changes.series.push({ cluster: this.cluster, at, lines });
    this.waitingCharacters += lines.length;
  }

  private addWatch({ now, snapshot }: Recorded): void {
    if (snapshot.queues.status === "failed") this.watch = null;
    if (snapshot.queues.status !== "seen") return;
    const goesOn = this.watch && now >= this.watch.to_at && now - this.watch.to_at <= LONGEST_WATCHED_WAIT_MS;
    this.watch = { cluster: this.cluster, from_at: (goesOn && this.watch?.from_at) || now, to_at: now };
    this.changes.watches.set(this.watch.from_at, this.watch);
  }

  private addParts(snapshot: Snapshot, now: number): void {
    for (const name of PARTS) {
      const part = snapshot[name];
      if (part.status === "seen") this.unsavedParts.set(name, part);
      const unsaved = this.unsavedParts.get(name);
      if (!unsaved || !this.isPartDue(name, now)) continue;
      this.savePart(name, unsaved.at, unsaved.value, now, PARTS_REST.leastMs);
      this.unsavedParts.delete(name);
    }
  }

  private isPartDue(name: keyof ClusterParts, now: number): boolean {
    const saved = this.savedParts.get(name);
    return !saved || Math.abs(now - saved.at) >= saved.restMs;
  }

  private savePart(part: keyof ClusterParts, at: number, content: unknown, now: number, leastRestMs: number): void {
    const value = JSON.stringify(content);
    this.changes.parts.set(part, { cluster: this.cluster, part, at, value });
    this.savedParts.set(part, { at: now, restMs: Math.max(leastRestMs, value.length * PARTS_REST.msPerCharacter) });
  }

  /** Leaves a gap, and starts history afresh after it. */
  private giveUpHistory(): void {
    Object.assign(this.changes, { spans: [], history: [], series: [], watches: new Map() });
    this.record = createRecorder(this.cluster);
    this.waitingCharacters = 0;
    this.watch = null;
    this.addSamples(this.changes.queues, this.lastTickAt ?? 0);
    this.checkpoint();
  }
}
