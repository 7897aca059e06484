import { ENOUGH_VALUES, MARGIN, clamp } from "./baseline";
import { STATISTICS_LAG_SECONDS } from "./timing";

/** The time in which nothing failed, and then the poll in which something did. */
interface Entry {
  quietTraffic: number;
  quietSeconds: number;
  failed: number;
  traffic: number;
  seconds: number;
  /** Set where the failures were proven only now, but are known to have gone on for this long. */
  lastedSeconds?: number;
  /** How long they took to prove. They may have happened at any time in that. */
  proofSeconds?: number;
}

/** The latest entries, oldest first. The last is still open, and has no failure yet. */
export type FailureLog = Entry[];

const newEntry = (): Entry => ({ quietTraffic: 0, quietSeconds: 0, failed: 0, traffic: 0, seconds: 0 });

export const newFailureLog = (): FailureLog => [newEntry()];

export type LateProof = Pick<Entry, "lastedSeconds" | "proofSeconds">;

export function logFailures(log: FailureLog, failed: number, traffic: number, seconds: number, late?: LateProof): void {
  const open = log[log.length - 1] as Entry;
  if (failed > 0) {
    Object.assign(open, { failed, traffic, seconds }, late);
    if (log.push(newEntry()) > 2 * ENOUGH_VALUES) log.shift();
  } else {
    open.quietTraffic += traffic;
    open.quietSeconds += seconds;
  }
}

/** Against a threshold of three times the true share, chance gives this excess about once in a million failures. */
export const EXCESS_FAILURES = 8;

/** The failures since their excess was last 0, among how much traffic and over how long. */
export interface FailureRun {
  excess: number;
  failed: number;
  traffic: number;
  seconds: number;
}

const newRun = (): FailureRun => ({ excess: 0, failed: 0, traffic: 0, seconds: 0 });

/**
 * A cumulative sum (CUSUM) of the failures beyond a `threshold` share of the traffic. It is worked
 * out from the log, so a new threshold applies at once. One poll gives half of the evidence at most, since a batch that fails is no rate,
 * unless its failures are known to have lasted. A quiet of less than `lateSeconds` counts only together with the failures that follow it.
 */
export function excessFailures(log: FailureLog, threshold: number, lateSeconds = 0): FailureRun {
  let run = newRun();
  let firstProofSeconds = 0;
  for (const { quietTraffic, quietSeconds, failed, traffic, seconds, lastedSeconds = 0, proofSeconds = 0 } of log) {
    // A run is over once it has worn down, or its failures would hardly have paused for so long. The first few say little of their rate.
    // Those of the last moments are not yet counted, or not yet proven.
    const pauseSeconds = Math.max(0, quietSeconds - Math.max(STATISTICS_LAG_SECONDS, proofSeconds));
    const hasStopped = run.failed * Math.log1p(pauseSeconds / Math.max(1, firstProofSeconds + run.seconds)) >= EXCESS_FAILURES;
    const isEarly = quietSeconds < lateSeconds;
    if (!isEarly) run.excess -= threshold * quietTraffic;
    run.traffic += quietTraffic;
    run.seconds += quietSeconds;
    if (hasStopped || run.excess <= 0) [run, firstProofSeconds] = [newRun(), proofSeconds];
    const expected = threshold * (isEarly && failed > 0 ? quietTraffic + traffic : traffic);
    run.excess = clamp(
      run.excess + Math.min(lastedSeconds > 0 ? Infinity : EXCESS_FAILURES / 2, failed - expected),
      0,
      MARGIN * EXCESS_FAILURES,
    );
    run.failed += failed;
    run.traffic += traffic;
    run.seconds = Math.max(run.seconds + seconds, lastedSeconds);
  }
  return run;
}
