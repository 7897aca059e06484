import { expect, test } from "vitest";
import { readTicks } from "@/demo/recorded";
import { readRecording } from "@/tests/drill/recording";
import { replayDrill } from "@/tests/drill/replay";
import { report } from "@/tests/drill/report";
import { firstOfEachIncident } from "@/tests/drill/score";

// To renew it: npm run drill -- --seed 4 --record tests/drill/recorded-run.json.br
const RECORDING = new URL("../drill/recorded-run.json.br", import.meta.url);

test("on a recorded drill every fault is caught in time with its cause, nothing else pages, and ages are true", () => {
  const recording = readRecording(RECORDING);
  const { text, misses } = report(recording.truth, replayDrill(recording));
  expect(misses, text).toEqual([]);
  expect(text).toContain("Caught 15 of 15 faults");
});

test("the demo's recording shows each of its mishaps, and nothing else", async () => {
  const { heard } = replayDrill({ ticks: await readTicks() });
  const openings = firstOfEachIncident(heard);
  expect(openings.map(({ queue, cause }) => `${queue}: ${cause}`)).toEqual([
    "emails.send: consumers-hung",
    "orders.fulfil: traffic-rose",
    "payments.capture: rejects-rose",
    "search.index: consumer-hung",
    "inventory.sync: poison-message",
    "images.resize: consumers-left",
  ]);
});
