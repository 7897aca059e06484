/** The wall clock being set forward or back under a running Thump. */
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createTrustedClock } from "@/alerts/worker/clock-jumps";
import { followClock } from "@/lib/engine/clock-jump";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { readClusters } from "@/lib/store/views/clusters";
import { readRecording } from "@/tests/drill/recording";
import { policyOf } from "@/tests/support/config";
import { DEEP, startDepthApi } from "@/tests/support/depth-api";
import { startReceiver } from "@/tests/support/receiver";
import { startThump } from "@/tests/support/thump";

const [HOUR, DAY] = [3_600_000, 86_400_000];

describe("on a recorded drill", () => {
  const { ticks } = readRecording(new URL("../drill/recorded-run.json.br", import.meta.url));
  const inputs = { policy: policyOf("receivers: [{ name: chat, slack: { url: 'http://chat' } }]"), silences: [], acknowledgements: [] };
  const later = (tick, byMs) => JSON.parse(JSON.stringify(tick), (key, value) => (key === "at" || key === "now" ? value + byMs : value));

  function play(upTo: number, change: (tick, index: number) => (typeof ticks)[0] = (tick) => tick) {
    const state = newState(ticks[0]!.snapshot.cluster);
    const fired = new Set<string>();
    for (const [index, recorded] of ticks.slice(0, upTo).entries()) {
      const { snapshot, now } = change(recorded, index);
      for (const { alerts } of step(state, snapshot, inputs, now).incidents) for (const { subject } of alerts) fired.add(subject.name);
    }
    return { state, fired: [...fired].sort() };
  }

  test("every moment that the engine remembers moves with the clock", () => {
    const momentsIn = (state) => JSON.stringify(state).match(/\b1\d{12}\b/g);
    const { state } = play(60);
    followClock(state, DAY, state.memory.steppedAt! + DAY);
    const expected = play(60, (tick) => later(tick, DAY)).state;
    expected.memory.queueStates.brokenAt = state.memory.queueStates.brokenAt;
    expect(momentsIn(state)).toEqual(momentsIn(expected));
  });

  test.each([
    [100_000, 15],
    [HOUR, 28],
    [-HOUR, 28],
    [400 * DAY, 50],
  ])("a jump of %i ms at poll %i alerts on the same queues", (jumpMs, at) => {
    const jumped = (tick, index: number) => {
      const { now, snapshot } = later(tick, index < at ? 0 : jumpMs);
      return { now, snapshot: index === at && jumpMs > 0 ? { ...snapshot, clockJumpMs: jumpMs } : snapshot };
    };
    expect(play(ticks.length, jumped).fired).toEqual(play(ticks.length).fired);
  });
});

test("history is not aged by a jump forward until that has stood for a day", () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const trustedNow = createTrustedClock();
  vi.setSystemTime(400 * DAY);
  expect(trustedNow()).toBe(0);
  vi.advanceTimersByTime(HOUR);
  expect(trustedNow()).toBe(HOUR);
  vi.advanceTimersByTime(DAY);
  expect(trustedNow()).toBe(401 * DAY + HOUR);
});

test("the worker polls on through jumps both ways, fires no hold early and loses no alert", async () => {
  const [api, hook] = await Promise.all([startDepthApi(["patient", "urgent"]), startReceiver()]);
  const queues = [{ match: "patient", rules: { depth: { critical: DEEP, for: "30m" } } }];
  const thump = await startThump({
    config: api.config({ queues, receivers: [{ name: "hook", webhook: { url: hook.url } }] }),
    nodeFlags: ["--import", new URL("../support/settable-clock.js", import.meta.url).href],
  });
  onTestFinished(async () => void (await Promise.all([thump, api, hook].map((part) => part.stop()))));
  const heard = () => hook.requests.map(({ json }) => `${json.commonLabels.queue} ${json.status}`);
  const patience = { timeout: 60_000 };
  async function setClock(aheadMs: number) {
    writeFileSync(join(thump.folder, "clock.tmp"), String(aheadMs));
    renameSync(join(thump.folder, "clock.tmp"), join(thump.folder, "clock"));
    const lagMs = async () => Math.abs((await readClusters(await thump.db()))[0]!.tickedAt - Date.now() - aheadMs);
    await expect.poll(lagMs, patience).toBeLessThan(60_000);
  }

  api.depths.set("patient", DEEP).set("urgent", DEEP);
  await expect.poll(heard, patience).toEqual(["urgent firing"]);
  await setClock(2 * HOUR);
  await setClock(-2 * HOUR);
  api.depths.set("urgent", 0);
  await expect.poll(heard, patience).toEqual(["urgent firing", "urgent resolved"]);
  expect(thump.logs()).toMatch(/set forward by 2 h[^]*set back by 4 h/);
}, 120_000);
