import { expect, test } from "vitest";
import { readRecording } from "@/tests/drill/recording";
import { CASES } from "@/tests/frameworks/cases/all";
import { type Recording, replay } from "@/tests/frameworks/replay";
import { transcript } from "@/tests/frameworks/report";
import { scoreCases } from "@/tests/frameworks/score";

// To renew it: npm run drill:frameworks -- --record tests/frameworks/recorded-run.json.br
const recording = readRecording<Recording>(new URL("../frameworks/recorded-run.json.br", import.meta.url));
const scores = scoreCases(recording.truth, replay(recording));

test("the recording holds every case", () => {
  expect(Object.keys(recording.truth.notes)).toEqual(CASES.map(({ title }) => title));
});

test.for(scores)("$title", ({ title, misses }) => {
  expect(misses, transcript(scores, title)).toEqual([]);
});
