import type { Channel, Connection, Consumer, Counters, Queue, QueueId, Source, Topology } from "@/lib/rabbitmq/snapshot";
import { type Accounts, type Reason, newAccounts } from "@/lib/signals/accounts";
import { type AckStall, newAckStall } from "@/lib/signals/ack-stall";
import type { Attempt, CutOff } from "@/lib/signals/attempts";
import { type ConsumerPresence, newConsumerPresence } from "@/lib/signals/consumer-presence";
import { type Rise, riseFrom } from "@/lib/signals/growth";
import { type ArrivalLog, newArrivalLog } from "@/lib/signals/oldest-age";
import type { NeverAcked, PassedOver } from "@/lib/signals/overtaken";
import type { Republishing } from "@/lib/signals/republishing";
import type { UnackedFloor } from "@/lib/signals/unacked-floor";
import type { Window } from "@/lib/signals/window";
import { type StatisticsInterval, newStatisticsInterval } from "./statistics";
import type { StreamReaders } from "./stream-readers";

/** What has been observed of one cluster's queues. */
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
  brokerVersion: string | null;
  statisticsInterval: StatisticsInterval;
  /** By queue key. */
  expiring: Record<string, Expiry>;
  /** By queue key. Missing until the queues first go out of sight. */
  heldBeforeBreak?: Record<string, HeldBeforeBreak>;
}

/** What a classic queue held when it was last seen, until it is known whether its node restarted and lost that. */
export interface HeldBeforeBreak extends QueueId {
  node: string;
  durable: boolean;
  at: number;
  messages: number;
  /** Those of them that no consumer was about to finish. */
  waiting: number;
  outPerSecond: number;
  counters: Counters;
  /** When it was first listed after the restart, and the most messages that can have come through. */
  listedAgainAt: number | null;
  survivors: number;
  loss: { messages: number; foundAt: number } | null;
}

/** An unused queue that `x-expires` will delete, or has. */
export interface Expiry extends QueueId {
  messages: number;
  expiresSeconds: number;
  /** Since when it has had no consumer and no `basic.get`. Declaring it again counts as use too, and cannot be seen. */
  unusedSince: number;
  /** Thump saw it being used before that. */
  seenFromStart: boolean;
  deletedAt: number | null;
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
  brokerVersion: null,
  statisticsInterval: newStatisticsInterval(),
  expiring: {},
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
  accounts: Accounts;
  deadLetters: DeadLetters;
  arrivals: ArrivalLog;
  neverAcked: NeverAcked | null;
  passedOver: PassedOver | null;
  streamReaders: StreamReaders | null;
  rise: Rise;
  presence: ConsumerPresence;
  /** Of all its consumers together. */
  stall: AckStall;
  /** One for each manual-ack consumer whose channel is known. */
  channelStalls: ChannelStall[];
  /** What it held when Thump first connected, until that has gone. */
  inherited: { depth: number; at: number } | null;
  /** How long something has been ready. */
  readySeconds: number;
  /** How long the number that is ready has not fallen. */
  standingSeconds: number;
  /** How long nothing has arrived. */
  silentSeconds: number;
  /** How long no consumer has come or gone. */
  sameConsumersSeconds: number;
  hadConsumers: boolean;
  /** When its consumers were last listed, one had no channel, so no counter saw its work. */
  hasUncountedConsumer: boolean;
  /** Polls of the broker in which `basic.get` had been called, since it last had a consumer. */
  getsSeen: number;
  /** Its consumers hold messages until they are due, and raise their prefetch to match. */
  holdsScheduledWork: boolean;
  messageBytes: number | null;
  /** Each of these is missing while there is nothing of the kind. */
  lastConsumer?: Consumer;
  republishing?: Republishing;
  unackedFloor?: UnackedFloor;
  attempt?: Attempt;
  cutOff?: CutOff;
}

export interface DeadLetters {
  /** Have left this queue, and shown in no target yet. Negative where the target has shown them first. */
  inTransit: number;
  /** When some were last booked that may have left at any time, and so only just now. */
  undatedAt: number | null;
  /** Why the last of them left, and over how long. */
  reason: Reason;
  overSeconds: number;
  /** How far the two ends can differ with nothing lost. */
  tolerance: number;
  /** Have reached this queue, and no source has accounted for them yet. */
  unclaimed: number;
}

/** The part of a queue's activity that its flows rest on. */
export const newFlowState = (): Pick<Activity, "accounts" | "deadLetters" | "neverAcked" | "passedOver" | "streamReaders"> => ({
  accounts: newAccounts(),
  deadLetters: { inTransit: 0, undatedAt: null, reason: "rejected", overSeconds: 0, tolerance: 0, unclaimed: 0 },
  neverAcked: null,
  passedOver: null,
  streamReaders: null,
});

export interface ChannelStall extends AckStall {
  channel: string;
  /** When the channel's figures were read, and how long the queue has been sampled since. */
  readAt: number;
  unreadSeconds: number;
  ackPerSecond: number | null;
  globalPrefetch: number | null;
  /** Its total of deliveries when it last acked. */
  deliveredAtAck?: number;
  /** About its acks of the last `SUSTAINED_SECONDS`, since older ones fade. One reading alone may be a round of statistics that was missed. */
  recentAcks?: number;
  /** For how long it has made no long pause. */
  steadySeconds?: number;
}

export function newActivity(ready: number, unacked: number, hasConsumers: boolean, inheritedAt: number | null): Activity {
  const depth = ready + unacked;
  return {
    window: { samples: [], counters: null },
    ...newFlowState(),
    arrivals: newArrivalLog(),
    rise: riseFrom(depth),
    presence: newConsumerPresence(hasConsumers),
    stall: newAckStall({ acked: 0, delivered: 0, unacked }, false),
    channelStalls: [],
    inherited: inheritedAt !== null && depth > 0 ? { depth, at: inheritedAt } : null,
    readySeconds: 0,
    standingSeconds: 0,
    silentSeconds: 0,
    sameConsumersSeconds: 3600,
    hadConsumers: false,
    hasUncountedConsumer: false,
    getsSeen: 0,
    holdsScheduledWork: false,
    messageBytes: null,
  };
}
