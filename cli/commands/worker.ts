import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { createLog } from "@/alerts/log";
import { startWorker } from "@/alerts/worker";
import { sendKeepAlives } from "@/cli/watchdog";
import { onOrder, untilStopped } from "@/cli/signals";
import manifest from "@/package.json";

export const command = new Command("worker").description("Poll the brokers and send alerts, without the dashboard").action(async () => {
  // By default V8 lets garbage grow to three times what is in use, and each poll leaves the broker's long replies behind.
  setFlagsFromString("--heap-growing-percent=30");
  const stopped = untilStopped();
  const worker = await startWorker(process.env, createLog(process.env), manifest.version);
  onOrder("reload", worker.reload);
  sendKeepAlives();
  await stopped;
  await worker.stop();
  process.exit(0);
});
