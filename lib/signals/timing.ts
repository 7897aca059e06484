/** Facts about time that the poller, the engine and the store all rely on. */

/** The broker's counts trail reality by up to this much. */
export const STATISTICS_LAG_SECONDS = 10;

/** A poll can come this much early or late, so a span that falls short by no more counts as complete. */
export const POLL_JITTER_SECONDS = 1.5;

/** A large or slow broker is not asked for every queue at every poll, but none goes unlisted for longer than this. */
export const SLOWEST_LISTING_SECONDS = 150;

/** How long a deploy may leave a queue without consumers. */
export const DEPLOY_SECONDS = 60;

/** How long clients that are replaced, or move to another node, one after another may take. */
export const ROLLING_DEPLOY_SECONDS = 3 * DEPLOY_SECONDS;

/** The longest interval of statistics that RabbitMQ's guide to monitoring suggests. */
export const SLOWEST_STATISTICS_SECONDS = 60;

/** A queue's `online` and `state` trail its nodes by 10 s or more, and by longer while a member catches up. */
export const MEMBERSHIP_LAG_SECONDS = 45;

/** Each rule has its own `for`, so those that see the same trouble fire up to this far apart. */
export const FIRING_SPREAD_MS = 60_000;

/** Shorter pauses are garbage collections and failovers. */
export const SHORTEST_STALL_SECONDS = 15;

/** How long a rate or a share that is weak evidence must last before it counts. */
export const SUSTAINED_SECONDS = 45;

export const HOUR_SECONDS = 3600;
export const DAY_SECONDS = 24 * HOUR_SECONDS;
export const WEEK_SECONDS = 7 * DAY_SECONDS;

type MomentKeys<Holder> = { [Key in keyof Holder]: Holder[Key] extends number | null | undefined ? Key : never }[keyof Holder];

/** Moves the given times of `holder` along with the clock. 0 and null stand for "never", and stay. */
export function shiftTimes<Holder extends object>(holder: Holder | null | undefined, byMs: number, ...keys: MomentKeys<Holder>[]): void {
  for (const key of keys) {
    const at = holder?.[key];
    if (holder && typeof at === "number" && at > 0) Object.assign(holder, { [key]: at + byMs });
  }
}
