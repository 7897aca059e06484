/** Brings engine state that a release stored, or exported, into today's shape. Today's passes through unchanged. */
import type { QueueBaselines } from "@/lib/engine/baselines/queue/state";
import { type Activity, type QueueState, newFlowState, newQueueStates } from "@/lib/engine/observe/queue/state";
import { newServices } from "@/lib/engine/observe/services/state";
import type { EngineState } from "@/lib/engine/state";
import { baselinesFrom, countedFrom, ratioFrom, meanGapFrom } from "./baselines";
import type { Activity1, AlertState1, State1 } from "./format-1";
import { upgradeNotificationLog } from "./notification-log";

/** The arrival log is kept, so no message gets younger. The accounts start afresh. */
function flowsFrom({ window, arrivals: { points, uncounted } }: Activity1): Pick<Activity, "window" | "arrivals"> {
  const samples = window.samples.map((sample) => {
    const depth = sample.ready + sample.unacked;
    return { ...sample, delayed: 0, depth, margin: 0, left: 0 };
  });
  const depth = samples.at(-1)?.depth ?? 0;
  for (const sample of samples) sample.left = (points.at(-1)?.[1] ?? 0) - depth;
  return { window: { samples, counters: window.counters }, arrivals: { points, missed: uncounted, depth } };
}

function activityFrom(old: Activity1): Activity {
  const { attendance, hold, channelHolds, habits, backlog, oldSpell, calmSeconds, loopSeconds, ...same } = old;
  return {
    ...same,
    ...newFlowState(),
    ...flowsFrom(old),
    presence: { ...attendance, longestGapSeconds: meanGapFrom(habits.arrivalsPerSecond) },
    stall: hold,
    channelStalls: channelHolds.map(({ at, ...stall }) => stall),
    hadConsumers: habits.hadConsumers,
    hasUncountedConsumer: false,
    getsSeen: habits.getsSeen,
    holdsScheduledWork: habits.schedules,
    messageBytes: habits.messageBytes,
  };
}

function memoryFrom({ cluster: { sight, traffic, publishers, ...cluster }, estate, ...times }: State1["memory"]): EngineState["memory"] {
  const queues: Record<string, QueueState> = {};
  const baselines: Record<string, QueueBaselines> = {};
  for (const [key, { activity, ...queue }] of Object.entries(estate.queues)) {
    queues[key] = { ...queue, activity: activity && activityFrom(activity) };
    if (activity) baselines[key] = baselinesFrom(activity, queue.listedAt);
  }
  return {
    ...times,
    services: newServices(),
    recentChanges: [],
    feedbackTaken: 0,
    cluster: {
      ...cluster,
      reachability: { ...sight, allHiddenSince: null, overviewCurrent: traffic.current },
      publishers: { ...publishers, all: publishers.all.map((one) => ({ ...one, unroutable: ratioFrom(one.unroutable) })) },
    },
    queueStates: { ...newQueueStates(), ...estate, queues },
    baselines: {
      traffic: {
        unroutable: countedFrom(traffic.unroutable),
        connections: countedFrom(traffic.connections),
        channels: countedFrom(traffic.channels),
      },
      queues: baselines,
    },
  };
}

/** `stored` is parsed JSON. */
export function upgradeAlertState(stored: unknown): EngineState["alertState"] {
  const state = stored as AlertState1 | EngineState["alertState"];
  return "tracks" in state
    ? { active: state.tracks, incidents: state.incidents, notificationLog: upgradeNotificationLog(state.announcements) }
    : state;
}

/** `stored` is parsed JSON. */
export function upgradeState(stored: unknown): EngineState {
  const state = stored as State1 | EngineState;
  if (!("ledger" in state)) return state;
  return { cluster: state.cluster, memory: memoryFrom(state.memory), alertState: upgradeAlertState(state.ledger) };
}
