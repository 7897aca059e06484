import { setFlagsFromString } from "node:v8";

/**
 * V8 spends memory for speed: it lets a heap fill to four times what is live, and a nursery grow to 32 MB.
 * Under a stream of page loads that is a third of the process. Call this after starting any thread, which undoes the first flag.
 */
export function keepHeapsSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
}

/** Gives threads that start later a nursery that the garbage of a few ticks fits in, since it will not be able to grow. */
export function sizeNurseries(): void {
  setFlagsFromString("--min-semi-space-size=12");
}

const USUAL_BUDGET = 66_000;
/** On `globalThis`, since the command and the dashboard are bundled apart. */
const shared = globalThis as { thumpOptimisesAfter?: number };

/** Later versions of V8 have a cheaper middle tier, and no such flag. */
function optimiseAfter(bytecodes: number): void {
  shared.thumpOptimisesAfter = bytecodes;
  if (process.versions.v8.startsWith("11.3.")) setFlagsFromString(`--interrupt-budget=${bytecodes}`);
}

/**
 * A tick runs a great deal of code briefly. V8 would spend as much again on optimising all of it, and on collecting while idle or in parallel,
 * as the ticks themselves take. Call this before starting the worker.
 */
export function suitShortBursts(): void {
  optimiseAfter(8_000_000);
  setFlagsFromString("--no-memory-reducer");
  setFlagsFromString("--no-parallel-scavenge");
}

/** A replay is one long computation, which `suitShortBursts` would make three times as slow. Gives the way back. */
export function suitLongRuns(): () => void {
  const before = shared.thumpOptimisesAfter ?? USUAL_BUDGET;
  optimiseAfter(USUAL_BUDGET);
  return () => optimiseAfter(before);
}
