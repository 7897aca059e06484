/** Set FLOWS_RECORDING to a file's name to keep the run, as tests/unit/flows-replay.test.ts replays one. The checks hold at 5 s statistics. */
import { beforeAll } from "vitest";
import { checkFlows } from "./flows/checks";
import { type FlowRecording, recordFlows } from "./flows/record";
import { SCENARIOS } from "./flows/scenarios";
import { END } from "./flows/stage";
import { writeRecording } from "./recording";

let recording: FlowRecording;

beforeAll(async () => {
  recording = await recordFlows(SCENARIOS, { seconds: END, statisticsSeconds: Number(process.env.FLOWS_STATISTICS_SECONDS ?? 5) });
  if (process.env.FLOWS_RECORDING) writeRecording(process.env.FLOWS_RECORDING, recording);
}, 1_200_000);

checkFlows(() => recording);
