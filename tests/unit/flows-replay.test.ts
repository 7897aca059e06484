import { describe, expect, test } from "vitest";
import { checkFlows } from "@/tests/drill/flows/checks";
import type { FlowRecording } from "@/tests/drill/flows/record";
import { replayFlows } from "@/tests/drill/flows/replay";
import { FAULT } from "@/tests/drill/flows/stage";
import { readRecording } from "@/tests/drill/recording";

// To renew one: FLOWS_RECORDING=tests/drill/flows/on-4.3.json.br npx vitest run --project drill flows
const recorded = (name: string) => readRecording<FlowRecording>(new URL(`../drill/flows/${name}.json.br`, import.meta.url));

describe.for(["4.2", "4.3"])("on a recording of RabbitMQ %s", (version) => {
  const recording = recorded(`on-${version}`);
  checkFlows(() => recording);
});

// Recorded with FLOWS_STATISTICS_SECONDS=60.
test("with statistics once a minute, nothing is invented and a consumer's return leaves arrivals as they were", () => {
  const moments = replayFlows(recorded("slow-statistics"));
  for (const type of ["classic", "quorum"]) {
    for (const kind of ["steady", "long-jobs", "bursts", "frozen", "returning"]) {
      const views = moments.get(`${kind}-${type}`)!.flatMap(({ view }) => view ?? []);
      expect(views.filter(({ deadLettersPerSecond, lostPerSecond }) => deadLettersPerSecond || lostPerSecond)).toEqual([]);
    }
    const returning = moments.get(`returning-${type}`)!.filter(({ seconds }) => seconds > FAULT);
    const rates = returning.flatMap(({ view }) => view?.inPerSecond ?? []);
    expect([Math.min(...rates) > 2, Math.max(...rates) < 4]).toEqual([true, true]);
    expect(returning.flatMap(({ alerts }) => alerts).filter(({ diagnosis }) => diagnosis.cause === "traffic-rose")).toEqual([]);
  }
});
