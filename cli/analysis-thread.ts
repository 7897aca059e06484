/** The other end of `AnalysisThread`. It ends on null. */
import { on } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { TASKS, type Tasks } from "@/lib/analysis/tasks";
import type { Job, Reply } from "@/lib/analysis/thread";
import { HistoryError } from "@/lib/replay/span";
import { openStore } from "@/lib/store/database";

const port = parentPort as MessagePort;
const db = await openStore(process.env);
const reply = (message: Reply): void => port.postMessage(message);

async function run<Name extends keyof Tasks>({ id, task, question }: Job<Name>): Promise<void> {
  try {
    reply({ id, answer: await TASKS[task](db, question, (done) => reply({ id, done })) });
  } catch (error) {
    reply(error instanceof HistoryError ? { id, refusal: error.message } : { id, failure: error as Error });
  }
}

for await (const [job] of on(port, "message") as AsyncIterable<[Job | null]>) {
  if (!job) break;
  void run(job);
}
await db.destroy();
