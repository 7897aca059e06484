import { sureSeconds } from "./window";

/** Whether anyone is taking a queue's messages, and if not, how they came to leave. */
export interface ConsumerPresence {
  absence: Absence | null;
  /** How long the present consumers have been there, and for how much of that they kept the backlog down. */
  presentSeconds: number;
  keptUpSeconds: number;
  /** The absence before they came. */
  last: Absence | null;
}

export interface Absence {
  /**
   * "busy": resident consumers left while work flowed. "idle": they left with nothing to do, as under a scaler.
   * "visit": they came for a backlog and left when it was gone. "unseen": Thump never saw any.
   */
  after: "busy" | "idle" | "visit" | "unseen";
  seconds: number;
  /** How long work has waited. */
  waitedSeconds: number;
}

export const newConsumerPresence = (attended: boolean): ConsumerPresence => ({
  absence: attended ? null : { after: "unseen", seconds: 0, waitedSeconds: 0 },
  presentSeconds: 0,
  keptUpSeconds: 0,
  last: null,
});

const RESIDENT_SECONDS = 60;
/** If nothing arrives for this long after they left, the work had ended. */
const LULL_SECONDS = 20;

export interface Look {
  attended: boolean;
  /** It is read with `basic.get`, by a job that may come and go. */
  polled: boolean;
  workWaits: boolean;
  hasBacklog: boolean;
  /** Messages were finished in the last moments. */
  wasBusy: boolean;
}

function howTheyLeft({ presentSeconds, keptUpSeconds, last }: ConsumerPresence, { hasBacklog, wasBusy, polled }: Look): Absence["after"] {
  if (polled && presentSeconds < RESIDENT_SECONDS) return "visit";
  if (last && last.after !== "busy") {
    const leftOnceDone = !hasBacklog && keptUpSeconds < Math.max(RESIDENT_SECONDS, last.waitedSeconds);
    if (leftOnceDone || presentSeconds < RESIDENT_SECONDS) return "visit";
  }
  return hasBacklog || wasBusy ? "busy" : "idle";
}

/** Moves on by one poll. Gives the absence that has just ended, if work waited through it. */
export function trackPresence(presence: ConsumerPresence, look: Look, seconds: number): Absence | null {
  const { absence } = presence;
  if (look.attended && absence) {
    // A new queue is often seen a moment before its consumers are.
    Object.assign(presence, newConsumerPresence(true), {
      last: absence.after === "unseen" && absence.waitedSeconds < LULL_SECONDS ? null : absence,
    });
    return absence.waitedSeconds > 0 ? absence : null;
  }
  if (look.attended) {
    presence.presentSeconds += seconds;
    if (!look.hasBacklog) presence.keptUpSeconds += seconds;
  } else if (absence) {
    absence.seconds += seconds;
    absence.waitedSeconds = look.workWaits ? (absence.waitedSeconds > 0 ? absence.waitedSeconds + seconds : sureSeconds(seconds)) : 0;
    if (absence.after === "busy" && !look.workWaits && absence.seconds >= LULL_SECONDS) absence.after = "idle";
  } else presence.absence = { after: howTheyLeft(presence, look), seconds: 0, waitedSeconds: 0 };
  return null;
}
