/** What the analysis thread can be asked. Each task reports how many queues it has done. */
import { coverage } from "@/lib/coverage/coverage";
import { type Present, readPresent } from "@/lib/coverage/present";
import type { QueueCoverage } from "@/lib/coverage/result";
import { type Week, type WeeklyReport, weeklyReport } from "@/lib/report/report";
import type { Db } from "@/lib/store/db";
import type { QueueRef } from "@/lib/store/rows/ids";

export interface Tasks {
  present: { question: QueueRef[]; answer: Present };
  coverage: { question: QueueRef[]; answer: QueueCoverage[] };
  report: { question: Week; answer: WeeklyReport };
}

type Task<Name extends keyof Tasks> = (
  db: Db,
  question: Tasks[Name]["question"],
  onProgress: (done: number) => void,
) => Promise<Tasks[Name]["answer"]>;

export const TASKS: { [Name in keyof Tasks]: Task<Name> } = {
  present: readPresent,
  report: weeklyReport,
  async coverage(db, queues, onProgress) {
    const covered: QueueCoverage[] = [];
    for await (const queue of coverage(await readPresent(db, queues))) onProgress(covered.push(queue));
    return covered;
  },
};
