import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { IncidentList } from "@/app/api/v1/incidents/item";
import type { Status } from "@/app/api/v1/status/status";
import { count, duration, plural } from "@/lib/text/quantities";
import { type Broker, startBroker } from "@/tests/support/broker";
import { startReceiver } from "@/tests/support/receiver";
import { type Thump, startThump } from "@/tests/support/thump";
import { unaccounted } from "./accounts";
import { type Injection, playRound } from "./round";
import { startServices } from "./services";
import { watchVitals } from "./vitals";

const HEALTHY_SERVICES = 5;
const SECRET = randomUUID();

async function eventually(seconds: number, holds: () => boolean | Promise<boolean>) {
  for (let waited = 0; waited < seconds; waited++, await sleep(1000)) if (await holds()) return true;
  return false;
}

async function monitoringUrl(broker: Broker) {
  await broker.api("PUT", "/users/thump", { password: SECRET, tags: "monitoring" });
  await broker.api("PUT", "/permissions/%2F/thump", { configure: "", write: "", read: ".*" });
  return broker.managementUrl.replace("guest:guest", `thump:${SECRET}`);
}

function logMisses(log: string): string[] {
  const unstructured = log.split("\n").filter((line) => line && !/^\{"level":.*}$/.test(line));
  return [...unstructured.map((line) => `a log line is not JSON: ${line}`), ...(log.includes(SECRET) ? ["the log holds a secret"] : [])];
}

/** Plays whole rounds until the time is up, lets Thump settle, and gives the figures and whatever went wrong. */
export async function runSoak(minutes: number, tell: (news: string) => void) {
  const [broker, steady, flaky] = await Promise.all([startBroker(), startReceiver(), startReceiver()]);
  const services = await startServices(broker.amqpUrl);
  const receivers = Object.entries({ steady, flaky }).map(([name, { url }]) => ({ name, webhook: { url: `${url}/${SECRET}` } }));
  const configOf = (revision: number) => JSON.stringify({ receivers, queues: [{ match: "steady.*", team: `team-${revision}` }] });
  let started: Thump | undefined;
  try {
    for (let index = 1; index <= HEALTHY_SERVICES; index++) await services.open(`steady.service-${index}`);
    const env = { RABBITMQ_URL: await monitoringUrl(broker), THUMP_LOG_FORMAT: undefined };
    const thump = (started = await startThump({ web: true, config: configOf(0), env }));
    const ask = async <Answer>(path: string) => (await fetch(`${thump.url}/api/v1/${path}`)).json() as Promise<Answer>;
    const status = () => ask<Status>("status");

    async function configure(revision: number | "bad") {
      const before = (await status()).config?.hash;
      thump.writeConfig(revision === "bad" ? "rules: { oldest-aeg: off }" : configOf(revision));
      const taken = await eventually(60, async () => {
        const { config } = await status();
        return revision === "bad" ? Boolean(config?.error) : config?.hash !== before && !config?.error;
      });
      if (!taken) throw new Error(`Thump did not notice its new config:\n${thump.logs()}`);
    }

    const startedAt = Date.now();
    const finishVitals = watchVitals(thump);
    const injections: Injection[] = [];
    let rounds = 0;
    while (Date.now() - startedAt < minutes * 60_000)
      injections.push(...(await playRound(++rounds, { broker, services, flaky, configure, tell })));

    const waiting = async () => (await status()).receivers.reduce((total, { pending }) => total + pending, 0);
    await eventually(180, async () => (await ask<IncidentList>("incidents")).total + (await waiting()) === 0);
    const { items: incidents } = await ask<IncidentList>("incidents?status=all");
    const [vitals, outbox] = [finishVitals(), await waiting()];
    const exitCode = await thump.kill("SIGTERM");
    const accepted = { steady: steady.accepted(), flaky: flaky.accepted() };
    const restarts = injections.filter(({ rule }) => rule === "cluster-unreachable").length;
    const lines = [
      `${duration((Date.now() - startedAt) / 1000)}, ${plural(rounds, "round")}: ${plural(injections.filter(({ queue }) => queue).length, "queue fault")}, ` +
        `${plural(restarts, "broker restart")}, ${count(2 * rounds)} good reloads and ${count(rounds)} bad.`,
      `${plural(incidents.length, "incident")}. The steady receiver took ${plural(accepted.steady.length, "message")}; ` +
        `the flaky one took ${count(accepted.flaky.length)} and failed ${count(flaky.requests.length - accepted.flaky.length)} times.`,
      vitals.text,
    ];
    const misses = [
      ...unaccounted({ injections, incidents, accepted, failing: ["flaky"] }),
      ...vitals.misses,
      ...logMisses(thump.logs()),
      ...(outbox > 0 ? [`the outbox still holds ${plural(outbox, "message")}`] : []),
      ...(exitCode === 0 ? [] : [`SIGTERM gave exit code ${exitCode}`]),
    ];
    return { text: lines.join("\n"), misses, log: thump.logs() };
  } finally {
    services.stop();
    await Promise.all([started?.stop(), steady.stop(), flaky.stop(), broker.stop()]);
  }
}
