/** The thread in which the dashboard's what-ifs run. It answers each `Question` with a `Reply`, and ends on null. */
import { on } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { HistoryError } from "@/lib/replay/span";
import { type Question, type Reply, queuesFor, whatIf } from "@/lib/replay/what-if";
import { openStore } from "@/lib/store/database";
import type { Catalogue } from "@/lib/store/history/catalogue";

const port = parentPort as MessagePort;
const db = await openStore(process.env);
/** A user tries one value after another on the same queue. */
let latest = { queues: "", catalogues: new Map<number, Catalogue>() };

for await (const [question] of on(port, "message") as AsyncIterable<[Question | null]>) {
  if (!question) break;
  const queues = JSON.stringify(queuesFor(question.queue));
  if (queues !== latest.queues) latest = { queues, catalogues: new Map() };
  const reply: Reply = await whatIf(db, question, latest.catalogues).then(
    (answer) => ({ answer }),
    (error: Error) => (error instanceof HistoryError ? { refusal: error.message } : { failure: error }),
  );
  port.postMessage(reply);
}
await db.destroy();
