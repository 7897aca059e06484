/** Runs the worker in a thread of its own: a slow page cannot delay an alert, a hang is noticed, and it costs far less than a second process. */
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Logger } from "pino";
import { type Order, onOrder } from "./signals";
import { untilHung } from "./watchdog";

/** Room for the garbage of a few ticks. By default V8 would take several times as much. */
const LIMITS = { maxYoungGenerationSizeMb: 24 };

/**
 * By default V8 lets garbage grow to three times what is in use, and each poll leaves the broker's long replies behind. It also takes
 * the pause between two polls for idleness, and collects the whole heap three times in it. Only a new thread heeds the second flag.
 * And it takes what lasts through one tick for long-lived, and so makes the next tick's in the part of the heap that is dear to collect.
 */
const V8_FLAGS = "--heap-growing-percent=50 --no-memory-reducer --no-allocation-site-pretenuring";

/** Resolves once it has started. It is told to stop when `stopped` resolves, and the process ends with it, after `beforeExit`. */
export async function startWorkerThread(log: Logger, stopped: Promise<void>, beforeExit?: () => Promise<void>): Promise<void> {
  setFlagsFromString(V8_FLAGS);
  // This file is built into a folder beside the command.
  const worker = new Worker(new URL("../thump.js", import.meta.url), { argv: ["worker"], resourceLimits: LIMITS });
  const send = (order: Order) => worker.postMessage(order);
  worker.on("error", (error) => log.error(`The worker crashed: ${error.stack}`));
  worker.on("exit", (code) => void Promise.resolve(beforeExit?.()).then(() => process.exit(code)));
  onOrder("reload", () => send("reload"));
  await new Promise((resolve) => worker.once("message", resolve));

  void untilHung(worker).then(() => {
    log.error("The worker has hung for a minute, so Thump ends.");
    void worker.terminate();
  });
  void stopped.then(() => send("stop"));
}
