/** The thread in which the dashboard's what-ifs run. It answers each `Question` with a `Reply`, and ends on null. */
import { on } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { HistoryError } from "@/lib/replay/span";
import { type Question, type Reply, whatIf } from "@/lib/replay/what-if";
import { openStore } from "@/lib/store/database";

const port = parentPort as MessagePort;
const db = await openStore(process.env);

for await (const [question] of on(port, "message") as AsyncIterable<[Question | null]>) {
  if (!question) break;
  const reply: Reply = await whatIf(db, question).then(
    (answer) => ({ answer }),
    (error: Error) => (error instanceof HistoryError ? { refusal: error.message } : { failure: error }),
  );
  port.postMessage(reply);
}
await db.destroy();
