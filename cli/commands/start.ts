import { Command } from "commander";
import { createLog } from "@/alerts/log";
import { untilStopped } from "@/cli/signals";
import { listen } from "@/cli/web-server";
import { startWorkerThread } from "@/cli/worker-thread";

export const command = new Command("start").description("Watch the brokers, send alerts and serve the dashboard").action(async () => {
  const stopped = untilStopped();
  const log = createLog(process.env);
  const web = await listen(process.env);
  // The dashboard must not look alive while nothing is watched.
  await startWorkerThread(log, stopped, web.stop);
  await web.serve();
  log.info({ url: web.url }, `The dashboard is at ${web.url}`);
});
