/** A thread that is stuck in a loop never exits, so it shows that it lives by a message every few seconds. */
import { type Worker, parentPort } from "node:worker_threads";

const EVERY_MS = 5000;
const MOST_MISSED = 12;

/** The first message also signals that the worker has started. */
export function sendKeepAlives(): void {
  const beat = () => parentPort?.postMessage("alive");
  beat();
  setInterval(beat, EVERY_MS).unref();
}

/** Resolves once those messages have stopped. It counts its own waits, not time, so a pause of the whole process is no hang. */
export function untilHung(thread: Worker, everyMs = EVERY_MS): Promise<void> {
  let missed = 0;
  thread.on("message", () => (missed = 0));
  return new Promise((resolve) => setInterval(() => ++missed > MOST_MISSED && resolve(), everyMs).unref());
}
