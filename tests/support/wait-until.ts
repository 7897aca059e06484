import { setTimeout as sleep } from "node:timers/promises";

/** For stand-ins that benchmarks use too, since Vitest's own runs only in a test. */
export async function waitUntil<Found>(look: () => Found | Promise<Found>): Promise<NonNullable<Found>> {
  for (const endAt = Date.now() + 60_000; Date.now() < endAt; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`This never came true: ${look}`);
}
