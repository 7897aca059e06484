import { setMaxListeners } from "node:events";
import { readHistory } from "@/lib/store/history/read";
import type { Recorded } from "@/lib/store/history/format";
import { readClusters } from "@/lib/store/views/clusters";
import { startBroker } from "@/tests/support/broker";
import { requireProgram } from "@/tests/support/programs";
import { startReceiver } from "@/tests/support/receiver";
import { type Thump, startThump } from "@/tests/support/thump";
import { ENDS } from "./cases/case";
import { playCases } from "./play";
import type { Recording } from "./replay";
import type { Sent } from "./score";

/** Plays the cases on a throwaway broker, watched by the built worker with no config. */
export async function runLive(): Promise<{ recording: Recording; sent: Sent[] }> {
  for (const library of ["celery", "pika", "aio-pika"] as const) requireProgram(library);
  const broker = await startBroker();
  const receiver = await startReceiver();
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  process.once("SIGINT", () => ending.abort());
  let thump: Thump | undefined;
  async function watch() {
    thump = await startThump({ env: { RABBITMQ_URL: broker.managementUrl, THUMP_WEBHOOK_URL: receiver.url } });
  }
  try {
    const truth = await playCases(broker, watch, ending.signal);
    await thump!.kill("SIGTERM");
    const endedAt = truth.startedAt + ENDS * 1000;
    const db = await thump!.db();
    const [cluster] = await readClusters(db);
    const ticks: Recorded[] = [];
    for await (const tick of readHistory(db, cluster!.view.name, 0, endedAt, {})) ticks.push(tick);
    const sent = receiver.requests.filter(({ at }) => at <= endedAt).map(({ json, at }) => ({ payload: json, at }));
    return { recording: { truth, ticks }, sent };
  } finally {
    ending.abort();
    await Promise.all([thump?.stop(), receiver.stop(), broker.stop()]);
  }
}
