import { Worker } from "node:worker_threads";
import { Command } from "commander";
import { createLog } from "@/alerts/log";
import { untilHung } from "@/cli/watchdog";
import { type Order, onOrder, untilStopped } from "@/cli/signals";
import { listen } from "@/cli/web-server";

/** Room for the garbage of a few ticks. By default V8 would take several times as much. */
const WORKER_LIMITS = { maxYoungGenerationSizeMb: 24 };

export const command = new Command("start").description("Watch the brokers, send alerts and serve the dashboard").action(async () => {
  const stopped = untilStopped();
  const log = createLog(process.env);
  const web = await listen(process.env);

  // `thump worker` in a thread of its own: a slow page cannot delay an alert, and it costs far less than a second process.
  const worker = new Worker(new URL("../thump.js", import.meta.url), { argv: ["worker"], resourceLimits: WORKER_LIMITS });
  const send = (order: Order) => worker.postMessage(order);
  worker.on("error", (error) => log.error(`The worker crashed: ${error.stack}`));
  // The dashboard must not look alive while nothing is watched.
  worker.on("exit", (code) => void web.stop().then(() => process.exit(code)));
  onOrder("reload", () => send("reload"));
  await new Promise((resolve) => worker.once("message", resolve));

  void untilHung(worker).then(() => {
    log.error("The worker has hung for a minute, so Thump ends.");
    void worker.terminate();
  });
  void stopped.then(() => send("stop"));
  await web.serve();
  log.info({ url: web.url }, `The dashboard is at ${web.url}`);
});
