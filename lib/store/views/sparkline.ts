const POINTS = 30;
const POINT_MS = 60_000;

/** The peak of `ready` in each minute up to `minute`, and its latest value, which holds until the queue next changes. */
export interface Sparkline {
  minute: number;
  peaks: (number | null)[];
  latest: number | null;
}

/** The last half hour, oldest first. It is shorter for a queue that is newer than that. */
export function peaksAt({ minute, peaks, latest }: Sparkline, now: number): (number | null)[] {
  const idleMinutes = Math.max(0, Math.min(POINTS, Math.floor(now / POINT_MS) - minute));
  return [...peaks, ...Array<number | null>(idleMinutes).fill(latest)].slice(-POINTS);
}

export function extendSparkline(before: Sparkline | undefined, ready: number | null, now: number): Sparkline {
  const peaks = before ? peaksAt(before, now) : [];
  const peak = peaks.pop() ?? null;
  peaks.push(peak === null ? ready : Math.max(peak, ready ?? 0));
  return { minute: Math.floor(now / POINT_MS), peaks, latest: ready };
}
