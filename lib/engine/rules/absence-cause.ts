/** Why nobody is consuming a queue. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { clientName } from "@/lib/engine/observe/queue/clients";
import type { Absence } from "@/lib/signals/consumer-presence";
import { count, duration, list } from "@/lib/text/quantities";
import { type Cause, serviceWords } from "./description";

export const CRASH_ADVICE = "Read the consumers' logs for a crash or an out-of-memory kill; one message may be causing it.";
const WAKE = "Start a consumer, then find why its scaler or schedule did not.";

/** The counters can show returning consumers a poll before their count does, so one return proves nothing. */
export const keepDroppingOut = ({ returns = 0 }: Absence): boolean => returns > 1;

export const crashCause = ({ returns = 0, waitedSeconds }: Absence): Cause => ({
  id: "consumer-crashing",
  why: `Its consumers have come back ${count(returns)} times in ${duration(Math.round(waitedSeconds))}, and never stay.`,
  nextStep: CRASH_ADVICE,
});

/** A client whose channel the broker has closed, or whose consumer was cancelled, often stays connected and looks alive. */
function ofBusyQueue({ activity: { lastConsumer }, clients, services }: QueueFacts): Omit<Cause, "id"> {
  if (!lastConsumer || !clients.connections.has(lastConsumer.connection ?? "") || !clients.from.channels) {
    const nextStep = `Check that ${serviceWords(services)} is running and can connect, then look at its last deploy and its logs.`;
    return { why: "Its consumers left during ordinary traffic", nextStep };
  }
  const client = clientName(lastConsumer, clients);
  return clients.channels.has(lastConsumer.channel ?? "")
    ? {
        why: `${client} is still connected, but its consumer was cancelled`,
        nextStep: `Unless it is shutting down or was paused on purpose, restart ${client}: it has not subscribed again.`,
      }
    : {
        why: `${client} is still connected, but the channel that it consumed on has closed`,
        nextStep: `Restart ${client}. If the broker closed the channel, as it does for a message that is acked twice, its log has a "Channel error".`,
      };
}

function ofUnreadQueue({ routes: { alternateFor } }: QueueFacts): Omit<Cause, "id"> {
  return alternateFor.length > 0
    ? {
        why: `It has no consumer, and takes the messages that match no binding of ${list(alternateFor)}`,
        nextStep: "Check their routing keys against the bindings, mend whichever is wrong, and publish them again.",
      }
    : { why: "Thump has never seen a consumer on it", nextStep: "Start its consumer. If it is no longer used, delete the queue." };
}

function ofLeaving(facts: QueueFacts, { after }: Absence): Cause {
  if (after === "idle") return { id: "never-woke", why: "Its consumers left while it was idle, and none has come back", nextStep: WAKE };
  if (after === "visit") return { id: "never-woke", why: "Whatever usually empties it has not come back", nextStep: WAKE };
  return { id: "consumers-left", ...(after === "busy" ? ofBusyQueue(facts) : ofUnreadQueue(facts)) };
}

export function absenceCause(facts: QueueFacts, absence: Absence): Cause {
  if (keepDroppingOut(absence)) return crashCause(absence);
  const cause = ofLeaving(facts, absence);
  return { ...cause, why: `${cause.why}; work has waited for ${duration(Math.round(absence.waitedSeconds))}.` };
}
