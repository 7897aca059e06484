import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startBroker } from "@/tests/support/broker";
import { requireProgram } from "@/tests/support/programs";
import { type Thump, startThump } from "@/tests/support/thump";
import { startTraffic } from "@/tests/support/traffic/traffic";
import { RECORDED_CLUSTER, playRecording, readTicks } from "./recorded";
import { openShop, playFaults } from "./shop";
import { startSlackPrinter } from "./slack-printer";

const HOURS = 4;
const config = readFileSync(new URL("thump.yaml", import.meta.url), "utf8");

/** What has been started, the latest first. */
const running: { stop(): unknown }[] = [];

function kept<Part extends { stop(): unknown }>(part: Part) {
  running.unshift(part);
  return part;
}

async function freePort(wanted: number): Promise<number> {
  const server = createServer().listen(wanted, "127.0.0.1");
  if (!(await once(server, "listening").catch(() => false))) return freePort(0);
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Says where the dashboard is, and fails if Thump ends before `show` does. */
function present(thump: Thump, show: Promise<unknown>) {
  console.log(`\nThe dashboard is at ${thump.url}\nThe first incident comes in about a minute. Ctrl-C ends the demo.`);
  return Promise.race([show, thump.exited().then(() => Promise.reject(new Error(`Thump exited:\n${thump.logs()}`)))]);
}

async function playLive(env: Record<string, string>) {
  console.log("Starting a throwaway RabbitMQ…");
  const broker = kept(await startBroker());
  const traffic = kept(await startTraffic(broker.amqpUrl));
  const shop = await openShop(traffic);
  const thump = kept(await startThump({ web: true, config, env: { ...env, RABBITMQ_URL: broker.managementUrl } }));
  await present(
    thump,
    playFaults(traffic, shop, (news) => console.log(`\n(${news})`)),
  );
}

async function playRecorded(env: Record<string, string>) {
  const ticks = await readTicks();
  for (;;) {
    console.log("This is a recording of a real run, played through Thump's own worker. No broker is being watched.");
    const thump = kept(await startThump({ web: "only", config: RECORDED_CLUSTER + config, env }));
    const worker = kept(await playRecording({ ...thump.env, THUMP_CONFIG: join(thump.folder, "thump.yaml") }, ticks));
    await present(thump, worker.over);
    for (const part of running.splice(0, 2)) await part.stop();
    console.log("\nThe recording is over, and starts again with an empty store.");
  }
}

function hasRabbitMq() {
  try {
    return Boolean(requireProgram("rabbitmq"));
  } catch (error) {
    console.log((error as Error).message);
    return false;
  }
}

async function play() {
  const slack = kept(await startSlackPrinter());
  const env = { PORT: String(await freePort(Number(process.env.PORT || 3000))), SLACK_WEBHOOK_URL: slack.url };
  await Promise.race([hasRabbitMq() ? playLive(env) : playRecorded(env), sleep(HOURS * 3_600_000)]);
  console.log(`\nThe demo ends after ${HOURS} hours.`);
  return 0;
}

const interrupted = new Promise<number>((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => resolve(128 + constants.signals[signal]));
});
const exitCode = await Promise.race([interrupted, play()]).catch((error: Error) => {
  console.error(error.message);
  return 2;
});
for (const part of running) await part.stop();
// Whatever was still starting is tethered to this process, and ends with it.
process.exit(exitCode);
