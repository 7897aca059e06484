import { createReadStream } from "node:fs";
import { pino } from "pino";
import { startWorker } from "@/alerts/worker";
import type { Environment } from "@/lib/config/variables";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { readExport } from "@/lib/replay/export-file";
import type { Recorded } from "@/lib/store/history/format";
import manifest from "@/package.json";

/** What `thump export` wrote of a live demo, from its first poll. */
const EXPORT = new URL("history.gz", import.meta.url);

/** The cluster is named "recording", so that the dashboard shows that the data is not live. */
export const RECORDED_CLUSTER = `clusters: [{ name: recording, url: "http://127.0.0.1:9" }]\n`;

export async function readTicks(): Promise<Recorded[]> {
  const ticks: Recorded[] = [];
  for await (const ofCluster of (await readExport(createReadStream(EXPORT), "The demo's recording")).byCluster) {
    for await (const stretch of ofCluster.stretches) ticks.push(...stretch);
  }
  return ticks;
}

/** The same poll as if it were made now. The snapshot and each of its parts has an `at`. */
function movedToNow(snapshot: Snapshot, cluster: string): Snapshot {
  const byMs = Date.now() - snapshot.at;
  return { ...JSON.parse(JSON.stringify(snapshot), (key, value) => (key === "at" ? value + byMs : value)), cluster };
}

/** Runs the real worker in this process, and hands it one recorded snapshot for each poll. */
export async function playRecording(env: Environment, ticks: Recorded[]) {
  let polls = 0;
  let finish: () => void;
  const over = new Promise<void>((resolve) => (finish = resolve));
  const worker = await startWorker(env, pino({ level: "error" }), manifest.version, ({ name }) => ({
    async poll() {
      if (++polls >= ticks.length) finish();
      const tick = ticks[Math.min(polls, ticks.length) - 1];
      if (!tick) throw new Error("The demo's recording is empty.");
      return movedToNow(tick.snapshot, name);
    },
    close() {},
  }));
  return { over, stop: worker.stop };
}
