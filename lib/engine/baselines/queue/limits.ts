import type { Role, RuleOverrides } from "@/lib/config/policy";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { normalSeconds } from "@/lib/signals/episodes";
import { stallLimitSeconds } from "@/lib/signals/ack-stall";
import type { Activity, Habits } from "@/lib/engine/observe/queue/state";

/** How long each thing may last on this queue: as configured, or else as learned. All are in seconds. */
export interface Limits {
  /** For work to wait with nobody taking it. */
  wait: number;
  /** For its consumers, and for one of them, to hold messages and finish none. */
  hold: number;
  consumerHold: number;
  /** When the broker will close a stuck consumer's channel. */
  consumerTimeout: number | null;
  drainInterval: number;
  ageWarning: number | null;
  deadline: number | null;
}

export const DEPLOY_SECONDS = 60;
const WAKE_UP_SECONDS = 300;
export const SHORTEST_DRAIN_INTERVAL_SECONDS = 30;
export const AGE_WARNING_SECONDS = 900;
const BROKERS_CONSUMER_TIMEOUT_SECONDS = 1800;
const WARN_AT_SHARE_OF_TIMEOUT = 0.9;
/** Normal is the longest seen, which the next can well exceed. */
const MARGIN = 2;

function waitLimit({ presence: { absence }, habits }: Activity, role: Role, now: number): number {
  const waited = absence?.waitedSeconds ?? 0;
  if (absence?.after === "busy") return Math.max(DEPLOY_SECONDS, normalSeconds(habits.outages, now, waited) * 1.25);
  const usual = normalSeconds(habits.waits, now, waited);
  // A job that polls runs to a timetable; a scaler takes longer whenever it needs a new machine.
  return role === "polled" && habits.waitsSeen >= 3 ? Math.max(DEPLOY_SECONDS, usual * 3) : Math.max(WAKE_UP_SECONDS, usual * MARGIN);
}

/** The API does not give the broker-wide timeout. Jobs that outlasted its default show that it has been raised. */
function consumerTimeout({ settings }: Queue, longestHold: number): number | null {
  return settings.consumerTimeoutSeconds ?? (longestHold < BROKERS_CONSUMER_TIMEOUT_SECONDS ? BROKERS_CONSUMER_TIMEOUT_SECONDS : null);
}

function holdLimit(habits: Habits, longest: number, sharedAmong: number, timeout: number | null): number {
  const learned = stallLimitSeconds(longest, habits.holdsSeen, habits.arrivalsPerSecond.mean / sharedAmong, habits.busyShare.mean);
  return Math.min(learned, (timeout ?? Infinity) * WARN_AT_SHARE_OF_TIMEOUT);
}

export function limitsOf(queue: Queue, activity: Activity, role: Role, rules: RuleOverrides, now: number): Limits {
  const { habits, stall, backlog, oldSpell } = activity;
  const longestHold = normalSeconds(habits.holds, now, stall.seconds);
  const timeout = consumerTimeout(queue, longestHold);
  const wait = waitLimit(activity, role, now);
  const usualDrain = normalSeconds(habits.drains, now, backlog?.seconds ?? 0);
  const drainInterval = Math.max(SHORTEST_DRAIN_INTERVAL_SECONDS, usualDrain, longestHold * MARGIN, role === "polled" ? wait : 0);
  const usualAge = normalSeconds(habits.ages, now, oldSpell?.seconds ?? 0);
  const usualWait = Math.max(wait, normalSeconds(habits.waits, now, 0) * MARGIN);
  // Where jobs are long, a few ahead in the line make for a long wait.
  const ageWarning = Math.max(AGE_WARNING_SECONDS, usualAge * MARGIN, longestHold * 10, usualWait + usualDrain);

  const stuckAfter = rules["stuck-consumer"]?.settings.after?.value;
  const age = rules["oldest-age"];
  return {
    wait: rules["no-consumers"]?.settings.for?.value ?? wait,
    hold: stuckAfter ?? holdLimit(habits, longestHold, 1, timeout),
    consumerHold: stuckAfter ?? holdLimit(habits, longestHold, Math.max(1, habits.consumers.mean), timeout),
    consumerTimeout: timeout,
    drainInterval: rules["depth-growth"]?.settings.drain_interval?.value ?? drainInterval,
    ageWarning: age?.settings.warning ? age.settings.warning.value : ageWarning,
    deadline: age?.enabled.value ? (age.settings.critical?.value ?? null) : null,
  };
}
