/** The load of a busy, healthy simulated queue, and what each fault changes of it. */
export const STEADY = { publishPerSecond: 20, consumers: 3, hung: 0, perConsumerPerSecond: 15, prefetch: 20, rejectShare: 0 };

export const FAULTS = {
  "all hang": { hung: 3 },
  "one hangs": { hung: 1 },
  "all leave": { consumers: 0 },
  "half fail": { rejectShare: 0.5 },
  "a fourfold slowdown": { perConsumerPerSecond: 15 / 4 },
  "an overload": { publishPerSecond: 100 },
};
