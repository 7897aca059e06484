import type { Channel, Connection, Consumer, Queue, Source, Topology } from "@/lib/rabbitmq/snapshot";
import { type ConsumerPresence, newConsumerPresence } from "@/lib/signals/consumer-presence";
import { type Episodes, newEpisodes } from "@/lib/signals/episodes";
import type { Failure } from "@/lib/signals/failure-share";
import { type Rise, riseFrom } from "@/lib/signals/growth";
import { type AckStall, newAckStall } from "@/lib/signals/ack-stall";
import { type ArrivalLog, newArrivalLog } from "@/lib/signals/oldest-age";
import { type RunningMean, newRunningMean } from "@/lib/signals/running-mean";
import type { Window } from "@/lib/signals/window";

/** All that the engine remembers of one cluster's queues. */
export interface QueueStates {
  /** When Thump first saw all its queues. */
  connectedAt: number | null;
  firstListedAt: number | null;
  /** When their totals last could not be trusted. No flow is worked out across that moment. */
  brokenAt: number;
  source: Source | null;
  /** Why no queue could be judged on the last tick. */
  blindBecause: string | null;
  queues: Record<string, QueueState>;
  queueCount: number;
  /** As last seen; null while asking for them fails. */
  consumers: Consumer[] | null;
  channels: Channel[] | null;
  /** When the channels were read, which on a large cluster is not at every poll. */
  channelsAt: number;
  connections: Connection[] | null;
  topology: Topology | null;
}

export const newQueueStates = (): QueueStates => ({
  connectedAt: null,
  firstListedAt: null,
  brokenAt: 0,
  source: null,
  blindBecause: null,
  queues: {},
  queueCount: 0,
  consumers: null,
  channels: null,
  channelsAt: 0,
  connections: null,
  topology: null,
});

export interface QueueState {
  key: string;
  queue: Queue;
  /** It was there when Thump first connected. */
  predatesThump: boolean;
  listedAt: number;
  changedAt: number;
  /** Complete listings in a row that lacked it. */
  absences: number;
  /** Null while it has been empty and unchanged ever since Thump first saw it. */
  activity: Activity | null;
}

export interface Activity {
  window: Window;
  arrivals: ArrivalLog;
  rise: Rise;
  backlog: Backlog | null;
  oldSpell: Spell | null;
  presence: ConsumerPresence;
  stall: AckStall;
  /** One for each manual-ack consumer whose channel is known. */
  channelStalls: ChannelStall[];
  /** What it held when Thump first connected, until that has gone. */
  inherited: { depth: number; at: number } | null;
  /** How long: something has been ready; ready has not fallen; nothing has arrived. */
  readySeconds: number;
  standingSeconds: number;
  silentSeconds: number;
  /** How long: no consumer has come or gone; no alert has been pending or firing. */
  sameConsumersSeconds: number;
  calmSeconds: number;
  /** How long redeliveries have run on without a pause. */
  loopSeconds: number;
  habits: Habits;
}

export interface ChannelStall extends AckStall {
  channel: string;
  /** The reading of the channels that it has taken in, and how long the queue has been followed since. */
  readAt: number;
  unreadSeconds: number;
  at: number;
  ackPerSecond: number | null;
  globalPrefetch: number | null;
}

/** From when depth rises until it is back down. */
export interface Backlog {
  fromDepth: number;
  seconds: number;
  /** How long it took to reach its peak. */
  risingSeconds: number;
  peak: number;
  peakArrivalsPerSecond: number;
  trouble: Trouble;
}

/** From when the oldest message is over a minute old until it no longer is. */
export interface Spell {
  seconds: number;
  peakAgeSeconds: number;
  trouble: Trouble;
}

/** The worst that was said of an episode: nothing, that load outran the consumers, or that something was broken. */
export type Trouble = "none" | "load" | "fault";

/** What is normal for this queue. */
export interface Habits {
  arrivalsPerSecond: RunningMean;
  consumers: RunningMean;
  /** The share of its consumers that hold a message, while acks flow. */
  busyShare: RunningMean;
  /** From the last time that work waited for them. */
  perConsumerPerSecond: number | null;
  /** Each a share of traffic; null until there has been any. */
  failures: Record<Failure, RunningMean> | null;
  failuresLearnedAt: number;
  holds: Episodes;
  holdsSeen: number;
  waits: Episodes;
  waitsSeen: number;
  /** Waits after consumers left a busy queue. */
  outages: Episodes;
  drains: Episodes;
  ages: Episodes;
  hadConsumers: boolean;
  /** Polls of the broker in which `basic.get` had been called, since it last had a consumer. */
  getsSeen: number;
  /** Messages arrive without counting as publishes: dead letters, or a protocol with no counters. */
  fedUnseen: boolean;
  /** Its consumers hold messages until they are due, and raise their prefetch to match. */
  schedules: boolean;
  messageBytes: number | null;
}

export function newActivity(ready: number, unacked: number, attended: boolean, inheritedAt: number | null): Activity {
  const depth = ready + unacked;
  return {
    window: { samples: [], counters: null },
    arrivals: newArrivalLog(),
    rise: riseFrom(depth),
    backlog: null,
    oldSpell: null,
    presence: newConsumerPresence(attended),
    stall: newAckStall({ acked: 0, delivered: 0, unacked }, false),
    channelStalls: [],
    inherited: inheritedAt !== null && depth > 0 ? { depth, at: inheritedAt } : null,
    readySeconds: 0,
    standingSeconds: 0,
    silentSeconds: 0,
    sameConsumersSeconds: 3600,
    calmSeconds: 0,
    loopSeconds: 0,
    habits: {
      arrivalsPerSecond: newRunningMean(),
      consumers: newRunningMean(),
      busyShare: newRunningMean(),
      perConsumerPerSecond: null,
      failures: null,
      failuresLearnedAt: 0,
      holds: newEpisodes(),
      holdsSeen: 0,
      waits: newEpisodes(),
      waitsSeen: 0,
      outages: newEpisodes(),
      drains: newEpisodes(),
      ages: newEpisodes(),
      hadConsumers: false,
      getsSeen: 0,
      fedUnseen: false,
      schedules: false,
      messageBytes: null,
    },
  };
}
