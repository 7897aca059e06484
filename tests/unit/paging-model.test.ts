import { expect, test } from "vitest";
import { playHistory } from "@/tests/support/paging-model";

const HISTORIES = Number(process.env.HISTORIES ?? 200);

test(
  "every lasting critical is paged, every page ends, and nothing that has ended is triggered",
  () => expect(Array.from({ length: HISTORIES }, (_, seed) => playHistory(seed)).filter(Boolean)).toEqual([]),
  120_000 + HISTORIES * 1000,
);
