/** Drawing is all computing, so charts take turns in a thread, where they hold up no poll or message. Its memory goes when it ends. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** The build puts this file's code one folder below the thread's. */
const THREAD = new URL("../chart-thread.js", import.meta.url);
const DEADLINE_MS = 30_000;

let turns: Promise<unknown> = Promise.resolve();

async function draw(svg: string): Promise<Buffer> {
  const thread = new Worker(THREAD, { workerData: svg, execArgv: [] });
  try {
    const drawn = once(thread, "message", { signal: AbortSignal.timeout(DEADLINE_MS) });
    thread.unref();
    return Buffer.from(((await drawn) as [Uint8Array])[0]);
  } finally {
    await thread.terminate();
  }
}

export function toPng(svg: string): Promise<Buffer> {
  const png = turns.then(() => draw(svg));
  turns = png.catch(() => undefined);
  return png;
}
