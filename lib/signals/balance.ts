/**
 * The broker counts no rejects, drops or dead letters: they are what its counters leave unexplained of a change in depth.
 * Counters and depth are sampled apart, so that difference is only ever known to lie in a range. A balance books it once
 * no single value fits all the ranges seen since the last booking.
 */

/** Counted arrivals, less counted departures, less depth. It stays level while nothing moves uncounted. */
export interface Reading {
  /** The extremes over the counters and depths that may belong together. */
  least: number;
  most: number;
  /** How far beyond them it can be: depth swings between polls, and one counter can be a round ahead of another. */
  slack: number;
}

export interface Balance {
  /** The value that is accounted for. */
  level: number;
  /** The values that fit every reading since the last booking. */
  low: number;
  high: number;
  /** 1 while messages are leaving uncounted, -1 while they are arriving so, and else 0. */
  direction: -1 | 0 | 1;
  /** For how long what is not yet booked has been building up. */
  unbookedSeconds: number;
  /** Bookings go by the least of a reading, so this many more may have left with the last one, or at a limit. */
  remainder: number;
}

export function openBalance({ least, most, slack }: Reading): Balance {
  return { level: Math.round((least + most) / 2), low: least - slack, high: most + slack, direction: 0, unbookedSeconds: 0, remainder: 0 };
}

/** Whether messages have surely left uncounted (1) or arrived so (-1). */
function provenDirection({ low, high }: Balance, { least, most, slack }: Reading): Balance["direction"] {
  return least - slack > high ? 1 : most + slack < low ? -1 : 0;
}

/** How far the truth can be from what is booked. */
export const marginOf = ({ level }: Balance, { least, most, slack }: Reading): number =>
  Math.max(most + slack - level, level - least + slack);

export interface Booking {
  /** Positive for messages that left, negative for those that arrived. */
  messages: number;
  /** Infinity for the remainder of an earlier booking, which is no part of any present rate. */
  overSeconds: number;
  /** By how many it may be too large. */
  doubt: number;
}

/**
 * Books messages that are known from elsewhere to have left. They may be only some of those that have, as where the witness is a delay
 * queue that passes them on. So the rest still need proof, and what speaks for them so far is kept.
 */
export function bookWitnessed(balance: Balance, { least, most, slack }: Reading, messages: number, seconds: number): Booking {
  const level = balance.level + messages;
  balance.level = level;
  balance.low = Math.min(level, least - slack);
  balance.high = Math.min(most + slack, Math.max(level, balance.high + messages));
  balance.unbookedSeconds = least > level ? balance.unbookedSeconds + seconds : 0;
  return { messages, overSeconds: 0, doubt: 0 };
}

/**
 * Takes in a reading, `seconds` after the last. Once a direction is proven, what follows in that direction is booked without
 * further proof, until nothing has for `patienceSeconds`. So a steady loss is a steady rate.
 */
export function settle(balance: Balance, reading: Reading, seconds: number, patienceSeconds: number): Booking | null {
  const { least, most, slack } = reading;
  const overSeconds = balance.unbookedSeconds + seconds;
  const proven = provenDirection(balance, reading);
  const direction = proven || balance.direction;
  const beyond = Math.max(least - balance.level, 0) + Math.min(most - balance.level, 0);
  balance.remainder = Math.max(0, Math.min(balance.remainder, most + slack - balance.level));
  const remainder = Math.min(beyond, balance.remainder);
  if (balance.direction === 0 && remainder > Math.sqrt(slack)) {
    const level = balance.level + remainder;
    Object.assign(balance, { level, high: Math.max(level, balance.high + remainder), remainder: balance.remainder - remainder });
    return { messages: remainder, overSeconds: Infinity, doubt: slack };
  }
  // The extremes creep on by chance after the last message has gone, so a few more are no proof that it goes on.
  if (beyond * direction > (proven ? 0 : Math.sqrt(slack))) {
    const doubt = slack + (balance.direction === direction ? 0 : Math.max(0, balance.high - balance.level));
    Object.assign(balance, { level: balance.level + beyond, low: least - slack, high: most + slack, direction, unbookedSeconds: 0 });
    balance.remainder = direction > 0 ? most - least : 0;
    return { messages: beyond, overSeconds, doubt };
  }
  balance.low = Math.max(balance.low, least - slack);
  balance.high = Math.min(balance.high, most + slack);
  if (overSeconds > patienceSeconds) balance.direction = 0;
  balance.unbookedSeconds = beyond === 0 && balance.direction === 0 ? 0 : overSeconds;
  // A reading with no doubt in it corrects an estimate that was within its range.
  if (least === most && slack === 0) balance.level = least;
  return null;
}
