import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { type Absence, trackPresence } from "@/lib/signals/consumer-presence";
import { type Flow, flowBetween, recentFlow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG, followRise, riseFrom } from "@/lib/signals/growth";
import { trackAckStall, newAckStall } from "@/lib/signals/ack-stall";
import { type Age, ageByFlow, logArrivals, waitOfLastTaken } from "@/lib/signals/oldest-age";
import { type Sample, append, depthOf } from "@/lib/signals/window";
import type { Clients } from "./clients";
import { type Situation, learnHold, learnPace, learnWait } from "@/lib/engine/baselines/queue/learn";
import { type Activity, type ChannelStall, type QueueState, newActivity } from "./state";
import { isOnlyPolled } from "./role";

export interface Look {
  at: number;
  /** The totals do not follow on from the last sample's. */
  broken: boolean;
  takesDeadLetters: boolean;
  consumers: readonly Consumer[] | null;
  clients: Clients;
  situation: Situation;
}

/** One poll's worth of change. */
export interface Move {
  look: Look;
  activity: Activity;
  sample: Sample;
  /** Null on the first sample after a break. */
  flow: Flow | null;
  ageInOrder: Age;
}

/** A stream keeps what was read, so its backlog is its consumers' lag. */
function countsOf({ queue }: QueueState, consumers: readonly Consumer[] | null): { ready: number | null; unacked: number | null } {
  return queue.type === "stream" ? { ready: (consumers ?? []).reduce((most, { lag }) => Math.max(most, lag ?? 0), 0), unacked: 0 } : queue;
}

/** Takes in the queue's latest row. Null where the broker gave no counts. */
export function follow(memory: QueueState, look: Look): Move | null {
  const { queue } = memory;
  const { ready, unacked } = countsOf(memory, look.consumers);
  if (ready === null || unacked === null) return null;
  const activity = (memory.activity ??= newActivity(ready, unacked, queue.consumers !== 0, memory.predatesThump ? look.at : null));
  const { window, habits } = activity;

  const sample = append(window, look.at, ready, unacked, queue.counters, look.broken);
  const previous = window.samples[window.samples.length - 2];
  const flow = previous ? flowBetween(previous, sample) : null;

  if (queue.consumers && !isOnlyPolled(queue)) habits.hadConsumers = true;
  if (queue.readyBytes && queue.ready) habits.messageBytes = queue.readyBytes / queue.ready;
  habits.fedUnseen = look.takesDeadLetters || queue.counters.publish === null || outrunsPublishes(window.samples);
  logArrivals(activity.arrivals, window.samples, habits.fedUnseen);
  const ageInOrder = ageByFlow(activity.arrivals, sample);

  if (previous && flow) {
    activity.readySeconds = ready > 0 && previous.ready > 0 ? activity.readySeconds + flow.seconds : 0;
    activity.standingSeconds = previous.ready > 0 && ready >= previous.ready ? activity.standingSeconds + flow.seconds : 0;
    activity.silentSeconds = flow.arrived > 0 ? 0 : activity.silentSeconds + flow.seconds;
    activity.rise = followRise(activity.rise, previous, sample, flow.arrived + flow.departed);
    followConsumers(memory, activity, sample, flow, look);
    followHolds(activity, sample, flow.seconds, look);
    learnPace(activity, queue.consumers, sample, flow, look.situation);
  } else activity.rise = riseFrom(depthOf(sample));
  if (depthOf(sample) === 0) activity.inherited = null;
  return { look, activity, sample, flow, ageInOrder };
}

/** Far more arrived than was published, and than depth trailing the counters can explain: some publishers go uncounted. */
function outrunsPublishes(samples: readonly Sample[]): boolean {
  const [first] = samples;
  const last = samples[samples.length - 1];
  if (!first || !last || last.at - first.at < 60_000) return false;
  const { arrived, published, departed } = flowBetween(first, last);
  return arrived - published > SMALLEST_BACKLOG + departed / 4;
}

const LONGEST_WAIT_SECONDS = 8 * 86_400;

/** A wait that began before Thump connected was as much longer as its pile was bigger. */
function wholeWait({ after, waitedSeconds }: Absence, inherited: number, pile: number): number {
  const scale = after === "unseen" && pile - inherited >= SMALLEST_BACKLOG ? pile / (pile - inherited) : 1;
  return Math.min(LONGEST_WAIT_SECONDS, waitedSeconds * scale);
}

const BUSY_WITHIN_SECONDS = 30;

function followConsumers({ queue }: QueueState, activity: Activity, { at, ready }: Sample, flow: Flow, look: Look): void {
  const { presence, habits, window } = activity;
  if (queue.consumers === null) return;
  if (flow.polls > 0) habits.getsSeen++;
  else if (queue.consumers > 0 && flow.taken > 0) habits.getsSeen = 0;

  const attended = queue.consumers > 0 || flow.polls > 0;
  const lately = attended || presence.absence ? flow : (recentFlow(window.samples, BUSY_WITHIN_SECONDS) ?? flow);
  // Depth trails, so what the last moments' work would have cleared is no backlog.
  const hasBacklog = ready > Math.max(SMALLEST_BACKLOG, attended ? 0 : lately.done);
  const ended = trackPresence(
    presence,
    { attended, polled: lately.polls > 0, workWaits: ready > 0, hasBacklog, wasBusy: lately.done > 0 },
    flow.seconds,
  );
  if (ended)
    learnWait(
      habits,
      { ...ended, waitedSeconds: wholeWait(ended, activity.inherited?.depth ?? 0, ready - flow.gained) },
      at,
      look.situation,
    );
  // The consumers get a whole drain interval of their own to turn the backlog round.
  if (ended && queue.consumers > 0 && !isOnlyPolled(queue)) activity.rise = riseFrom(ready + (queue.unacked ?? 0));
}

function followHolds(activity: Activity, sample: Sample, seconds: number, look: Look): void {
  const waited = waitOfLastTaken(activity.arrivals, sample);
  activity.sameConsumersSeconds += seconds;
  if (look.consumers) followChannels(activity, look.consumers, seconds, waited, look);
  const held = trackAckStall(activity.stall, sample, seconds, waited);
  if (held === null) return;
  // Between one consumer's ack and another's is no measure of how long either holds.
  const allFinished = sample.unacked === 0;
  if (allFinished || activity.channelStalls.every(({ channel }) => look.clients.sharedChannels.has(channel))) activity.habits.holdsSeen++;
  learnHold(activity, held, sample.at, look.situation);
}

function followChannels(activity: Activity, consumers: readonly Consumer[], seconds: number, waited: number | null, look: Look): void {
  const { channels, sharedChannels, celery, from } = look.clients;
  const before = activity.channelStalls;
  const holds: ChannelStall[] = [];
  let byName: Map<string, ChannelStall> | undefined;

  for (const { channel: name, connection, manualAck } of consumers) {
    if (celery.has(connection)) activity.habits.schedules = true;
    const channel = name === null || !manualAck ? undefined : channels.get(name);
    if (!channel || channel.unacked === null) continue;
    const progress = { acked: channel.ack ?? 0, delivered: channel.deliver ?? 0, unacked: channel.unacked };
    // Channels nearly always come in the same order, so the search is seldom needed.
    let hold = before[holds.length];
    if (hold?.channel !== channel.name) hold = (byName ??= new Map(before.map((each) => [each.channel, each]))).get(channel.name);
    if (!hold) {
      const joined = activity.window.samples.length > 2;
      if (joined) activity.sameConsumersSeconds = 0;
      holds.push(
        Object.assign(newAckStall(progress, joined), {
          channel: channel.name,
          readAt: from.channelsAt,
          unreadSeconds: 0,
          at: look.at,
          ackPerSecond: null,
          globalPrefetch: channel.globalPrefetch,
        }),
      );
      continue;
    }
    holds.push(hold);
    if (hold.at !== look.at) hold.unreadSeconds += seconds;
    hold.at = look.at;
    if (hold.readAt === from.channelsAt) continue;
    const { unreadSeconds } = hold;
    if (hold.globalPrefetch && (channel.globalPrefetch ?? 0) > hold.globalPrefetch) activity.habits.schedules = true;
    hold.readAt = from.channelsAt;
    hold.unreadSeconds = 0;
    hold.globalPrefetch = channel.globalPrefetch;
    hold.ackPerSecond = Math.max(0, progress.acked - hold.acked) / unreadSeconds;
    const held = trackAckStall(hold, progress, unreadSeconds, waited);
    if (held === null || sharedChannels.has(channel.name)) continue;
    activity.habits.holdsSeen++;
    learnHold(activity, held, look.at, look.situation);
  }
  if (holds.length < before.length) activity.sameConsumersSeconds = 0;
  activity.channelStalls = holds;
}
