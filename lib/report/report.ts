/** A team's week, from the store. */
import type { Policy } from "@/lib/config/policy";
import type { Incident } from "@/lib/engine/incidents/incident";
import { HistoryError, type Span, lastWeek } from "@/lib/replay/span";
import { listIncidents } from "@/lib/store/alerting/incidents";
import type { Db } from "@/lib/store/db";
import { sampleReader, watchedSince } from "@/lib/store/series/read";
import { readClusters } from "@/lib/store/views/clusters";
import { readQueue } from "@/lib/store/views/queues";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { type IncidentTally, type NoisyRule, noisiest, tally } from "./incidents";
import { type Headroom, REPORTED_SIGNALS, type Wait, type WorkedQueue, headroomOf, waitOf, wasUsed } from "./queues";

export interface Week {
  /** Left out, every team's together. */
  team?: string;
  /** When it ends. */
  to: number;
}

export interface WeeklyReport extends Span {
  team: string | null;
  /** Those that opened in the week, and in the one before. */
  incidents: IncidentTally;
  weekBefore: IncidentTally;
  /** The start of the history that Thump has. Of the time before it, the tallies say nothing. */
  watchedSince: number | null;
  noisiest: NoisyRule[];
  /** Those with a deadline first, nearest to it first; then the longest. */
  waits: Wait[];
  /** Tightest first. */
  headroom: Headroom[];
}

const MOST_QUEUES = 20;

async function openedIn(db: Db, { from, to }: Span, team: string | undefined): Promise<Incident[]> {
  const { items } = await listIncidents(db, { from, to });
  return items.filter(({ openedAt, alerts }) => openedAt > from && (team === undefined || alerts.some((alert) => alert.team === team)));
}

async function firstAcknowledgements(db: Db, from: number): Promise<Map<string, number>> {
  const rows = await db.selectFrom("acknowledgements").select(["incident_id", "at"]).where("at", ">", from).orderBy("at", "desc").execute();
  return new Map(rows.map(({ incident_id, at }) => [incident_id, at]));
}

const workedQueues = (db: Db, cluster: string, team: string | undefined): Promise<WorkedQueue[]> =>
  db
    .selectFrom("queues")
    .select(["cluster", "vhost", "name", "type"])
    .where("cluster", "=", cluster)
    .where("role", "in", ["work", "polled"])
    .$if(team !== undefined, (all) => all.where("team", "=", team ?? null))
    .orderBy("vhost")
    .orderBy("name")
    .execute();

const nearness = ({ longestSeconds, deadlineSeconds }: Wait): number => (deadlineSeconds ? longestSeconds / deadlineSeconds : -1);

async function queuesIn(db: Db, span: Span, team: string | undefined, policy: Policy): Promise<Pick<WeeklyReport, "waits" | "headroom">> {
  const [waits, headroom]: [Wait[], Headroom[]] = [[], []];
  for (const { view: cluster } of await readClusters(db)) {
    const { samplesOf } = await sampleReader(db, cluster.name, span.from, span.to);
    for await (const [queue, samples] of samplesOf(await workedQueues(db, cluster.name, team), REPORTED_SIGNALS)) {
      const wait = waitOf(queue, samples, span, policy);
      if (wait && (wait.deadlineSeconds || wait.longestSeconds >= 1)) waits.push(wait);
      const view = wasUsed(samples) && (await readQueue(db, queue));
      if (view) headroom.push(...headroomOf(view, samples, span));
    }
  }
  return {
    waits: waits.sort((a, b) => nearness(b) - nearness(a) || b.longestSeconds - a.longestSeconds).slice(0, MOST_QUEUES),
    headroom: headroom.sort((a, b) => b.share - a.share).slice(0, MOST_QUEUES),
  };
}

export async function weeklyReport(db: Db, { team, to }: Week): Promise<WeeklyReport> {
  const loaded = await readLoadedConfig(db);
  if (!loaded) throw new HistoryError("There is no history yet. Let Thump watch the broker for a while first.");
  const span = lastWeek(to);
  const before = lastWeek(span.from);
  const [incidents, acknowledgedAt] = [await openedIn(db, span, team), await firstAcknowledgements(db, before.from)];
  const led = incidents.filter(({ alerts }) => team === undefined || alerts[0].team === team);
  return {
    ...span,
    team: team ?? null,
    incidents: tally(incidents, acknowledgedAt),
    weekBefore: tally(await openedIn(db, before, team), acknowledgedAt),
    watchedSince: await watchedSince(db),
    noisiest: noisiest(led, acknowledgedAt),
    ...(await queuesIn(db, span, team, loaded.policy)),
  };
}
