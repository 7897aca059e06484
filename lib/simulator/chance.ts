/** Where the model's randomness comes from. Without a source of it, traffic is perfectly smooth. */
export interface Chance {
  /** How many of something happen, given how many are expected. `key` tells one stream of them from another. */
  count(key: string, expected: number): number;
  /** What one job costs, as a multiple of the mean. */
  effort(): number;
}

export function smooth(): Chance {
  const remainders = new Map<string, number>();
  return {
    count(key, expected) {
      const total = (remainders.get(key) ?? 0) + expected;
      const whole = Math.floor(total + 1e-9);
      remainders.set(key, total - whole);
      return whole;
    },
    effort: () => 1,
  };
}

/** Steps of this angle never repeat a sine, nor a difference between two. */
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * Counts that run a little ahead or behind and then make up for it, so that no outcome rests on luck. Perfectly smooth ones
 * hold a depth still at its TTL, which on a real broker means that the statistics are stale.
 */
export function uneven(): Chance {
  const streams = new Map<string, { owed: number; draws: number }>();
  return {
    count(key, expected) {
      const { owed, draws } = streams.get(key) ?? { owed: 0, draws: 0 };
      const lead = (Math.sqrt(expected) * Math.sin(draws * GOLDEN_ANGLE)) / 2;
      const whole = Math.max(0, Math.floor(owed + expected + lead));
      streams.set(key, { owed: owed + expected - whole, draws: draws + 1 });
      return whole;
    },
    effort: () => 1,
  };
}

const NORMAL_ENOUGH = 30;

/** Poisson counts, and jobs that take from half to one and a half times the mean. */
export function poisson(random: () => number): Chance {
  return {
    count(_, expected) {
      if (expected >= NORMAL_ENOUGH) {
        const deviations = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
        return Math.max(0, Math.round(expected + deviations * Math.sqrt(expected)));
      }
      let count = 0;
      if (expected > 0) for (let left = expected + Math.log(1 - random()); left > 0; left += Math.log(1 - random())) count++;
      return count;
    },
    effort: () => 0.5 + random(),
  };
}
