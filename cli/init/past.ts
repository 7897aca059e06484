import type { QueueView } from "@/lib/engine/views/queue-view";
import { type Span, lastWeek } from "@/lib/replay/span";
import { type Db, readTogether } from "@/lib/store/db";
import { queueId } from "@/lib/store/rows/ids";
import { type IncidentSpan, incidentSpansOf } from "@/lib/store/alerting/incidents";
import { type Watch, sampleReader } from "@/lib/store/series/read";
import type { SomeSamples } from "@/lib/store/series/samples";
import type { Group } from "./groups";

/** What the last week says of a group of queues. */
export interface Past {
  /** The least time for which Thump has seen any of them healthy. */
  seconds: number;
  /** The longest that a message waited outside an incident. */
  longestWaitSeconds: number;
}

/** The time from one sample to the next. */
interface Stretch extends Span {
  ageSeconds: number | null;
  troubled: boolean;
}

function stretchesOf({ seconds, ageSeconds: ages }: SomeSamples<"ageSeconds">, troubles: IncidentSpan[], week: Span): Stretch[] {
  const stretches = seconds.map((second, index): Stretch => {
    const [from, to] = [Math.max(week.from, second * 1000), Math.min(week.to, (seconds[index + 1] ?? Infinity) * 1000)];
    const troubled = troubles.some(({ opened_at, ended_at }) => to >= opened_at && from <= (ended_at ?? week.to));
    return { from, to, ageSeconds: ages[index] ?? null, troubled };
  });
  // An incident's backlog builds before it opens, and is worked off after its cause has gone.
  for (const inOrder of [stretches, stretches.toReversed()]) {
    let before = false;
    for (const stretch of inOrder) before = stretch.troubled ||= before && (stretch.ageSeconds ?? 0) >= 1;
  }
  return stretches.filter(({ from, to }) => from <= to);
}

/** Gives how much time was watched up to a moment. Ask it in order of time. */
function watchClock(watches: Watch[]): (at: number) => number {
  let [next, endedMs] = [0, 0];
  return (at) => {
    let watch = watches[next];
    for (; watch && watch.to_at <= at; watch = watches[++next]) endedMs += watch.to_at - watch.from_at;
    return endedMs + Math.max(0, at - (watch?.from_at ?? at));
  };
}

function pastIn(stretches: Stretch[], watches: Watch[]): Past {
  const past = { seconds: 0, longestWaitSeconds: 0 };
  const watchedMs = watchClock(watches);
  for (const { from, to, ageSeconds, troubled } of stretches) {
    if (ageSeconds === null || troubled) continue;
    past.longestWaitSeconds = Math.max(past.longestWaitSeconds, ageSeconds);
    const before = watchedMs(from);
    past.seconds += (watchedMs(to) - before) / 1000;
  }
  return past;
}

type PastReader = (views: QueueView[]) => AsyncGenerator<Past>;

async function pastReader(db: Db, cluster: string, week: Span): Promise<PastReader> {
  const { watches, samplesOf } = await sampleReader(db, cluster, week.from, week.to);
  const troubles = await incidentSpansOf(db, { cluster, ...week });
  return async function* (views) {
    for await (const [view, samples] of samplesOf(views, ["ageSeconds"]))
      yield pastIn(stretchesOf(samples, troubles.get(queueId(view)) ?? [], week), watches);
  };
}

const hadMessages = ({ queue, ready }: QueueView): boolean => queue.counters.publish !== null || Boolean(ready);

/** Queues that have never had a message are ignored, and so is a group that has only those. */
export function pastsOf(db: Db, groups: Group[]): Promise<Map<Group, Past>> {
  return readTogether(db, async (trx) => {
    const pasts = new Map<Group, Past>();
    for (const cluster of new Set(groups.flatMap(({ queues }) => queues.map((view) => view.cluster)))) {
      const read = await pastReader(trx, cluster, lastWeek());
      for (const group of groups)
        for await (const one of read(group.queues.filter((view) => view.cluster === cluster && hadMessages(view)))) {
          const all = pasts.get(group) ?? one;
          pasts.set(group, {
            seconds: Math.min(all.seconds, one.seconds),
            longestWaitSeconds: Math.max(all.longestWaitSeconds, one.longestWaitSeconds),
          });
        }
    }
    return pasts;
  });
}
