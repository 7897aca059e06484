/**
 * The fixture holds the engine's state as 0.1.0 left it after watching one simulated queue for ten hours, once for each past that
 * its keys name. That release learned from some of those faults.
 */
import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { upgradeState } from "@/lib/engine/upgrade/upgrade";
import { FAULTS, STEADY } from "../support/steady-queue";
import { timeline } from "../support/timeline";

const stored = JSON.parse(brotliDecompressSync(readFileSync(new URL("../fixtures/learned-0.1.0.json.br", import.meta.url))).toString());

function secondsToCatch(past: string, fault: object) {
  const state = upgradeState(structuredClone(stored[past]));
  const watch = Object.assign(timeline({ startAt: state.memory.steppedAt }), { state, keepViews: false });
  const queue = watch.broker.declare({ name: "orders", deadLetterTo: "dead" }).set(STEADY);
  watch.broker.declare({ name: "dead" });
  watch.run(120);
  expect(watch.pages).toEqual([]);
  queue.set(fault);
  watch.run(300);
  return (watch.pages[0]?.seconds ?? Infinity) - 120;
}

test.for(Object.entries(FAULTS))("whatever faults 0.1.0 had seen, %s is caught as soon after the upgrade", ([, fault]) => {
  const without = secondsToCatch("none", fault);
  expect(without).toBeLessThanOrEqual(90);
  for (const past of Object.keys(stored)) expect(secondsToCatch(past, fault), past).toBeLessThanOrEqual(without + 5);
});
