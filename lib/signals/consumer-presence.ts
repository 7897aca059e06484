import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "./timing";
import { sureSeconds } from "./window";

/** Whether anyone is taking a queue's messages, and if not, how they came to leave. */
export interface ConsumerPresence {
  absence: Absence | null;
  /** How long the present consumers have been there, and for how much of that they kept the backlog down. */
  presentSeconds: number;
  keptUpSeconds: number;
  /** The absence before they came. */
  last: Absence | null;
  /** The longest time between arrivals that consumers stayed through. It halves each time that they return. 0 before any arrival. */
  longestGapSeconds: number;
}

export interface Absence {
  /**
   * "busy": resident consumers left during ordinary traffic, however light. "idle": they left in a lull, as under a scaler.
   * "visit": they came for a backlog and left when it was gone. "unseen": Thump never saw any.
   */
  after: "busy" | "idle" | "visit" | "unseen";
  seconds: number;
  /** How long work has waited. */
  waitedSeconds: number;
  /** How often consumers have come back meanwhile, and gone again with the backlog still there. Missing if never. */
  returns?: number;
}

export const newConsumerPresence = (attended: boolean): ConsumerPresence => ({
  absence: attended ? null : { after: "unseen", seconds: 0, waitedSeconds: 0 },
  presentSeconds: 0,
  keptUpSeconds: 0,
  last: null,
  longestGapSeconds: 0,
});

export interface PresenceReading {
  attended: boolean;
  /** It is read with `basic.get`, by a job that may come and go. */
  polled: boolean;
  workWaits: boolean;
  hasBacklog: boolean;
  /** In this poll. */
  arrived: number;
  delivered: boolean;
  finished: boolean;
  /** Since the last arrival before this poll. */
  silentSeconds: number;
}

/** Longer than any gap in its ordinary traffic. Consumers that have come back from a lull before need no such proof. */
function isLull({ longestGapSeconds, last }: ConsumerPresence, { arrived, silentSeconds }: PresenceReading): boolean {
  const gapSeconds = last?.after === "idle" ? 0 : longestGapSeconds;
  return (longestGapSeconds === 0 && arrived === 0) || silentSeconds >= 2 * Math.max(STATISTICS_LAG_SECONDS, gapSeconds);
}

function howTheyLeft(presence: ConsumerPresence, reading: PresenceReading): Absence["after"] {
  const { presentSeconds, keptUpSeconds, last } = presence;
  if (reading.polled && presentSeconds < DEPLOY_SECONDS) return "visit";
  if (last && last.after !== "busy") {
    const leftOnceDone = !reading.hasBacklog && keptUpSeconds < Math.max(DEPLOY_SECONDS, last.waitedSeconds);
    if (leftOnceDone || presentSeconds < DEPLOY_SECONDS) return "visit";
  }
  return reading.hasBacklog || !isLull(presence, reading) ? "busy" : "idle";
}

/** Consumers that leave again within a minute, without ever catching up, have not ended the wait for them. */
function absenceAfter(presence: ConsumerPresence, reading: PresenceReading, seconds: number): Absence {
  const { last, presentSeconds, keptUpSeconds } = presence;
  const goesOn = last?.after === "busy" && reading.hasBacklog && presentSeconds < DEPLOY_SECONDS && keptUpSeconds === 0;
  if (!goesOn) return { after: howTheyLeft(presence, reading), seconds: 0, waitedSeconds: 0 };
  // Once may be a deploy and its rollback. After that the time that they stay counts too.
  const stayedSeconds = last.returns ? presentSeconds + 2 * seconds : 0;
  return { after: "busy", seconds: 0, waitedSeconds: last.waitedSeconds + stayedSeconds, returns: (last.returns ?? 0) + 1 };
}

/** Moves on by one poll. Gives the absence that has just ended. */
export function trackPresence(presence: ConsumerPresence, reading: PresenceReading, seconds: number): Absence | null {
  const { absence } = presence;
  if (reading.attended && absence) {
    // A new queue is often seen a moment before its consumers are.
    const isStartUp = absence.after === "unseen" && absence.waitedSeconds < 2 * STATISTICS_LAG_SECONDS;
    Object.assign(presence, { absence: null, presentSeconds: 0, keptUpSeconds: 0, last: isStartUp ? null : absence });
    presence.longestGapSeconds = Math.max(presence.longestGapSeconds / 2, reading.arrived > 0 ? seconds : 0);
  } else if (reading.attended) {
    presence.presentSeconds += seconds;
    const gapSeconds = reading.arrived > 0 ? Math.min(presence.presentSeconds, reading.silentSeconds + seconds) : 0;
    presence.longestGapSeconds = Math.max(presence.longestGapSeconds, gapSeconds);
    if (!reading.hasBacklog) presence.keptUpSeconds += seconds;
  } else if (absence) {
    // They left as the work ended, which shows only once none has come for a while.
    if (absence.after === "busy" && absence.waitedSeconds === 0 && !reading.hasBacklog && isLull(presence, reading)) absence.after = "idle";
    // Consumers that come and go between two polls show only in the counters. Some work that way, and keep up.
    const cameUnseen = reading.delivered && absence.seconds >= STATISTICS_LAG_SECONDS;
    const workWaits = reading.workWaits && !(cameUnseen && reading.finished && !reading.hasBacklog);
    if (cameUnseen) absence.returns = workWaits ? (absence.returns ?? 0) + 1 : undefined;
    absence.seconds += seconds;
    absence.waitedSeconds = workWaits ? (absence.waitedSeconds > 0 ? absence.waitedSeconds + seconds : sureSeconds(seconds)) : 0;
  } else presence.absence = absenceAfter(presence, reading, seconds);
  return reading.attended ? absence : null;
}
