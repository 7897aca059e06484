import { isMainThread } from "node:worker_threads";
import { Command } from "commander";
import { createLog } from "@/alerts/log";
import { sendKeepAlives } from "@/cli/watchdog";
import { onOrder, untilStopped } from "@/cli/signals";
import { startWorkerThread } from "@/cli/worker-thread";
import manifest from "@/package.json";

export const command = new Command("worker").description("Poll the brokers and send alerts, without the dashboard").action(async () => {
  const [stopped, log] = [untilStopped(), createLog(process.env)];
  if (isMainThread) return startWorkerThread(log, stopped);
  const { startWorker } = await import("@/alerts/worker");
  const worker = await startWorker(process.env, log, manifest.version);
  onOrder("reload", worker.reload);
  sendKeepAlives();
  await stopped;
  await worker.stop();
  process.exit(0);
});
