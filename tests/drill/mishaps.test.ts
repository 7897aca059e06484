/** Set MISHAPS_RECORDING to a file's name to keep the run, as tests/unit/mishaps-replay.test.ts replays one. */
import { beforeAll } from "vitest";
import { type FlowRecording, recordFlows } from "./flows/record";
import { checkMishaps } from "./mishaps/checks";
import { END, MISHAPS } from "./mishaps/scenarios";
import { writeRecording } from "./recording";

let recording: FlowRecording;

beforeAll(async () => {
  recording = await recordFlows(MISHAPS, { seconds: END, usesPlugin: true });
  if (process.env.MISHAPS_RECORDING) writeRecording(process.env.MISHAPS_RECORDING, recording);
}, 1_200_000);

checkMishaps(() => recording);
