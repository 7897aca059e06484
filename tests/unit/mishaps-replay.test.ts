import type { FlowRecording } from "@/tests/drill/flows/record";
import { checkMishaps } from "@/tests/drill/mishaps/checks";
import { readRecording } from "@/tests/drill/recording";

// To renew it: MISHAPS_RECORDING=tests/drill/mishaps/on-4.3.json.br npx vitest run --project drill mishaps
const recording = readRecording<FlowRecording>(new URL("../drill/mishaps/on-4.3.json.br", import.meta.url));

checkMishaps(() => recording);
