/** What an installed Thump must do. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { heardIn } from "@/tests/drill/heard";
import type { Broker } from "@/tests/support/broker";
import { startReceiver } from "@/tests/support/receiver";

const NOBODY = { uid: 65_534, gid: 65_534 };
const PAGES = ["queues", "queue", "incidents", "cluster", "silences", "silences/new", "capacity", "audit", "status"];
const PATIENCE_SECONDS = 120;

async function read(url: string) {
  const reply = await fetch(url);
  assert.equal(reply.status, 200, url);
  return reply.text();
}

async function checkDashboard(url: string) {
  const assets = new Set((await read(url)).match(/\/_next\/static\/[^"\\]+/g));
  for (const asset of assets) for (const font of (await read(url + asset)).match(/\/_next\/static\/media\/[^)"]+/g) ?? []) assets.add(font);
  for (const kind of [".js", ".css", ".woff2"]) assert([...assets].join(" ").includes(kind), `The page has no ${kind} file.`);
  for (const page of PAGES) await read(`${url}/${page}`);
}

/** A secret as systemd's LoadCredential leaves it: in a folder that only the service's user may read, and nobody may write to. */
function offerCredential(folder: string, name: string, secret: string) {
  mkdirSync(folder);
  writeFileSync(join(folder, name), secret, { mode: 0o400 });
  if (process.getuid?.() !== 0) return;
  for (const path of [folder, join(folder, name)]) chownSync(path, NOBODY.uid, NOBODY.gid);
  chmodSync(folder, 0o500);
}

/** `path` has Node.js on it. As root this runs Thump as nobody, who can write only to its own working folder. */
export async function checkMainJob({ source, folder }: { source: string; folder: string }, broker: Broker, path: string) {
  const queue = `${source}.orders`;
  const home = join(folder, "home");
  mkdirSync(home);
  chmodSync(home, 0o777);
  const queues = [{ match: queue, rules: { depth: { critical: 3, for: "1s", clear_for: "1s" } } }];
  const credentials = join(folder, "credentials");
  offerCredential(credentials, "rabbitmq", "guest\n");
  const clusters = [{ username: "guest", password_file: "${CREDENTIALS_DIRECTORY}/rabbitmq" }];
  writeFileSync(join(home, "thump.yaml"), JSON.stringify({ poll_interval: "1s", clusters, queues }));
  await broker.api("PUT", `/queues/%2F/${queue}`, { durable: true });

  const receiver = await startReceiver();
  const env = {
    PATH: path,
    PORT: "0",
    RABBITMQ_URL: broker.managementUrl.replace(":guest@", ":not-this-one@"),
    CREDENTIALS_DIRECTORY: credentials,
    THUMP_WEBHOOK_URL: receiver.url,
  } as unknown as NodeJS.ProcessEnv;
  const thump = spawn(join(folder, "node_modules/.bin/thump"), ["start"], { cwd: home, env, ...(process.getuid?.() === 0 && NOBODY) });
  process.on("exit", () => thump.kill("SIGKILL"));
  const exited = once(thump, "close");
  let log = "";
  for (const stream of [thump.stdout, thump.stderr]) stream.on("data", (text) => (log += text));

  async function until<Found>(what: string, find: () => Found | Promise<Found>) {
    for (let tries = 0; tries < PATIENCE_SECONDS * 5 && thump.exitCode === null; tries++, await sleep(200)) {
      const found = await find();
      if (found) return found;
    }
    throw new Error(`The ${source} install never ${what}:\n${log}`);
  }

  const url = await until("served", () => /"url":"([^"]+)"/.exec(log)?.[1]);
  await checkDashboard(url);
  assert.equal((await fetch(`${url}/livez`)).headers.get("keep-alive"), "timeout=620");
  await until("saw the queue", async () => JSON.parse(await read(`${url}/api/v1/queues?search=${queue}`)).items[0]?.ready === 0);
  const message = { routing_key: queue, payload: "", payload_encoding: "string", properties: {} };
  for (let sent = 0; sent < 5; sent++) await broker.api("POST", "/exchanges/%2F/amq.default/publish", message);
  const heard = () => receiver.requests.flatMap(({ json, at }) => heardIn(json, at));
  const { incident } = await until("paged", () => heard().find((alert) => alert.queue === queue && alert.rule === "depth" && alert.pages));
  await read(`${url}/api/v1/incidents/${incident}`);
  await broker.api("DELETE", `/queues/%2F/${queue}/contents`);
  await until("reported the recovery", () => heard().some((alert) => alert.incident === incident && !alert.incidentOpen));
  for (const probe of ["healthz", "livez", "readyz", "metrics"]) await read(`${url}/${probe}`);

  thump.kill("SIGTERM");
  assert.deepEqual(await exited, [0, null], log);
  await receiver.stop();
  for (const line of log.trim().split("\n")) assert.doesNotThrow(() => JSON.parse(line), `A log line is not JSON: ${line}`);
  const { uid } = statSync(join(home, "data/thump.db"));
  assert.notEqual(uid, 0);
  console.log(`The ${source} install watched a broker, served the dashboard and delivered an alert and its recovery, as user ${uid}.`);
}
