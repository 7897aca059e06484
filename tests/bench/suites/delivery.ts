/** How long an alert takes from firing to its receiver while another receiver hangs, and what deciding who to notify costs a tick. */
import { setTimeout as sleep } from "node:timers/promises";
import { listQueues } from "@/lib/store/views/queues";
import { amount } from "@/lib/text/quantities";
import { alertOn, createNotifier } from "@/tests/support/notifier";
import { DEEP, startDepthApi } from "@/tests/support/depth-api";
import { startReceiver } from "@/tests/support/receiver";
import { configWith } from "@/tests/support/receiver-setup";
import { startThump } from "@/tests/support/thump";

const ALERTS = 60;

const queueNames = (many: number) => Array.from({ length: many }, (_, index) => `orders.${index}`);

/** In the built worker. An alert's `startsAt` is the clock that its tick was judged by, so the step and the commit are included. */
async function latency(queues: number) {
  const names = queueNames(queues);
  const [api, quick, hung] = await Promise.all([startDepthApi(names), startReceiver(), startReceiver(() => "hang")]);
  const receivers = [
    { name: "hung", slack: { url: hung.url } },
    { name: "quick", webhook: { url: quick.url } },
  ];
  const thump = await startThump({ config: api.config({ receivers }) });
  try {
    while ((await listQueues(await thump.db(), { limit: 1 })).total < queues) await sleep(200);
    for (const [index, name] of names.slice(0, ALERTS).entries()) {
      api.depths.set(name, DEEP);
      while (!quick.requests.some(({ json }) => json.commonLabels.queue === names[index])) await sleep(50);
    }
    const first = (name: string) => quick.requests.find(({ json }) => json.commonLabels.queue === name)!;
    const ms = names
      .slice(0, ALERTS)
      .map(first)
      .map(({ at, json }) => at - Date.parse(json.alerts[0].startsAt))
      .sort((a, b) => a - b);
    const at = (share: number) => ms[Math.ceil(share * ms.length) - 1];
    return {
      queues,
      alerts: ALERTS,
      "p50 ms": at(0.5),
      "p95 ms": at(0.95),
      "max ms": at(1),
      "hung attempts": hung.requests.length,
    };
  } finally {
    await Promise.all([thump, api, quick, hung].map((part) => part.stop()));
  }
}

function notifying(open: number) {
  const url = "http://127.0.0.1/";
  const routes = [
    { match: { queue: "orders.*", severity: "critical" }, to: ["chat", "hook"] },
    { match: { team: "search" }, to: "search" },
  ];
  const it = createNotifier(
    configWith({ chat: { slack: { url } }, search: { slack: { url } }, hook: { webhook: { url } } }, { routes }).policy,
  );
  it.silence({ queue: ["billing.*"] }, 86_400);
  const cpuMs = (ticks: number) => {
    const before = process.cpuUsage();
    it.run(ticks * 5);
    const { user, system } = process.cpuUsage(before);
    return amount((user + system) / 1000 / ticks);
  };
  for (const name of queueNames(open)) it.open(alertOn(name));
  const opening = cpuMs(1);
  cpuMs(20);
  return { "open incidents": open, "CPU ms as they open": opening, "CPU ms a tick after": cpuMs(100) };
}

/** The built worker, from the first message of a storm until a webhook has them all. */
async function draining(messages: number) {
  const [api, hook] = [await startDepthApi(queueNames(messages)), await startReceiver()];
  const thump = await startThump({ config: api.config({ receivers: [{ name: "hook", webhook: { url: hook.url } }] }) });
  while ((await listQueues(await thump.db(), { limit: 1 })).total < messages) await sleep(200);
  for (const name of api.depths.keys()) api.depths.set(name, DEEP);
  while (hook.requests.length < messages) await sleep(20);
  await Promise.all([thump.stop(), api.stop(), hook.stop()]);
  return { "messages to one webhook": messages, seconds: amount((hook.requests.at(-1)!.at - hook.requests[0]!.at) / 1000) };
}

export async function run() {
  console.table([await latency(100), await latency(10_000)]);
  console.table([await draining(1000)]);
  console.table([0, 10, 1000, 10_000].map(notifying));
}
