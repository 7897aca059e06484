/** Every API route and command, and 50 open dashboards, while the real worker polls a stand-in API into a store that holds 90 days. */
import { setTimeout as sleep } from "node:timers/promises";
import { readHistory } from "@/lib/store/history/read";
import { usedBytes } from "@/lib/store/maintenance/size";
import { amount, count, size } from "@/lib/text/quantities";
import { firstIncident, startEstateApi, worstService } from "@/tests/bench/estate-api";
import { fillOldCharts } from "@/tests/bench/old-charts";
import { quantile } from "@/tests/bench/quantile";
import { startReceiver } from "@/tests/support/receiver";
import { temporaryStore } from "@/tests/support/store";
import { type Thump, startThump } from "@/tests/support/thump";

const SIZES = [10, 10_000];
const CALLS = { most: 60, forMs: 2000 };
const DASHBOARDS = { open: 50, refreshMs: 2000, seconds: 40, routes: ["status", "queues?limit=50", "incidents"] };
const CLUSTER = "rabbitmq";
/** Coverage plays nothing on a queue that has an alert. */
const HEALTHY_QUEUE = "service-1.work";

async function callMs(url: string, body?: object) {
  const start = performance.now();
  const response = await fetch(
    url,
    body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) },
  );
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return performance.now() - start;
}

const spread = (times: number[]) => `${amount(quantile(times, 0.5))}, ${amount(quantile(times, 0.95))}`;

async function timeRoutes({ url }: Thump, name: string, incident: string) {
  const queue = new URLSearchParams({ cluster: CLUSTER, vhost: "/", name });
  const silence = { match: { queue: "nothing.*" }, duration: "1m", reason: "Benchmark", author: "bench" };
  const routes: [string, object?][] = [
    ...["/healthz", "/readyz", "/metrics", "status", "cluster", "incidents", `incidents/${incident}`, "silences", "audit", "queues/facets"],
    ...["queues?limit=50", "queues?limit=50&sort=name&offset=5000", "queues?limit=50&search=tenant+12", "export?since=5m"],
    ...["queue", "queue/flow", "queue/messages", "capacity", "what-if", "map"].map((route) => `${route}?${queue}`),
    ...["incidents/facets", "changes", "services?limit=50", `service?${new URLSearchParams(await worstService(url))}`, "report"],
    `queue/coverage?${new URLSearchParams({ cluster: CLUSTER, vhost: "/", name: HEALTHY_QUEUE })}`,
    ...["5m", "1h", "1d", "36h", "7d", "90d"].map((range) => `queue/series?range=${range}&points=600&${queue}`),
  ].map((route) => [route]);
  routes.push(["silences/preview?queue=service-*"], ["silences", silence], ["acknowledgements", { incident, author: "bench" }]);
  const rows = {};
  for (const [route, body] of routes) {
    const call = () => callMs(url + (route.startsWith("/") ? route : `/api/v1/${route}`), body);
    await call();
    const times = [];
    for (const until = Date.now() + CALLS.forMs; times.length < CALLS.most && Date.now() < until;) times.push(await call());
    rows[`${body ? "POST " : ""}${route.replace(/.cluster=.*/, "").replace(incident, "ID")}`] = spread(times);
  }
  return rows;
}

async function timeCommands(thump: Thump, name: string) {
  const commands = ["status", `explain ${name}`, "init", "check", "check --live", "audit", "silence", "notify-test", "replay"];
  const rows = {};
  for (const command of [
    ...commands,
    `coverage ${HEALTHY_QUEUE}`,
    "export history.gz",
    "backup copy.db",
    "calc scaling --rate 60 --work 25ms",
  ]) {
    const startedAt = performance.now();
    const { exitCode, stderr } = await thump.command(...command.split(" "));
    if (exitCode > 1) throw new Error(`thump ${command}: ${stderr}`);
    rows[`thump ${command.split(/ (?!--live)/)[0]}`] = count(performance.now() - startedAt);
  }
  return rows;
}

/** How long after each poll was due it was judged, and how the dashboards were answered meanwhile. */
async function timeTicks(thump: Thump, dashboards: number) {
  const [from, times] = [Date.now(), [] as number[]];
  const until = from + DASHBOARDS.seconds * 1000;
  async function dashboard(_, index: number) {
    for (let at = from + (index * DASHBOARDS.refreshMs) / dashboards; at < until; at += DASHBOARDS.refreshMs) {
      await sleep(at - Date.now());
      times.push(...(await Promise.all(DASHBOARDS.routes.map((route) => callMs(`${thump.url}/api/v1/${route}`)))));
    }
  }
  await Promise.all([sleep(DASHBOARDS.seconds * 1000), ...Array.from({ length: dashboards }, dashboard)]);
  const late = [];
  for await (const { now } of readHistory(await thump.db(), CLUSTER, from, until, { only: [] })) late.push(now % 5000);
  const ticks = { [`a tick, ${dashboards} dashboards open`]: `${spread(late)} (${late.length} ticks)` };
  return dashboards === 0 ? ticks : { ...ticks, "their requests": spread(times) };
}

async function measure(queues: number) {
  await using store = await temporaryStore();
  const busy = Array.from({ length: Math.min(queues, 200) }, (_, index) => ({
    cluster: CLUSTER,
    vhost: "/",
    name: `service-${index}.work`,
  }));
  await fillOldCharts(store.db, busy);
  const [api, hook] = await Promise.all([startEstateApi(queues), startReceiver()]);
  const thump = await startThump({
    web: true,
    dataDir: store.env.THUMP_DATA_DIR,
    env: { RABBITMQ_URL: api.url, THUMP_WEBHOOK_URL: hook.url },
  });
  try {
    const { id } = await firstIncident(thump.url);
    console.log(`${count(queues)} queues: the store takes ${size(await usedBytes(store.db))}`);
    const ticks = { ...(await timeTicks(thump, 0)), ...(await timeTicks(thump, DASHBOARDS.open)) };
    return { ...ticks, ...(await timeRoutes(thump, api.troubledQueue, id)), ...(await timeCommands(thump, api.troubledQueue)) };
  } finally {
    await Promise.all([thump.stop(), api.stop(), hook.stop()]);
  }
}

export async function run() {
  const rows = {};
  for (const queues of SIZES) {
    for (const [name, figures] of Object.entries(await measure(queues)))
      rows[name] = { ...rows[name], [`${count(queues)} queues`]: figures };
  }
  console.log("In ms: the median and the 95th percentile, or for a command one run with Node.js's start");
  console.table(rows);
}
