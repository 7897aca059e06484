/** The built worker between a stand-in broker and stand-ins for PagerDuty, Slack and a webhook. */
import { type TestContext, expect, vi } from "vitest";
import { DEEP, startDepthApi } from "./depth-api";
import { type Behaviour, startReceiver } from "./receiver";
import { pagerDuty, slackWebhook } from "./receiver-services";
import { type Thump, type ThumpOptions, startThump } from "./thump";
import { until } from "./worker-site";

export const [KEY, OTHER_KEY, WRONG_KEY] = ["a", "b", "w"].map((letter) => letter.repeat(32));

export async function startPagedSite(
  { onTestFinished }: TestContext,
  queues: string[],
  more: Record<string, unknown> = {},
  options: ThumpOptions = {},
) {
  const services = { [KEY]: pagerDuty(), [OTHER_KEY]: pagerDuty() };
  const answer: Behaviour = (request) =>
    services[request.json.routing_key]?.behaviour(request) ?? {
      status: 400,
      body: { status: "invalid event", message: "Event object is invalid", errors: [`Invalid routing key ${request.json.routing_key}`] },
    };
  const [api, pager, chat, hook] = await Promise.all([
    startDepthApi(queues),
    startReceiver(answer),
    startReceiver(slackWebhook()),
    startReceiver(),
  ]);
  const workers: Thump[] = [];
  onTestFinished(async () => {
    for (const part of [...workers.toReversed(), api, pager, chat, hook]) await part.stop();
  });
  /** With a null key there is no pager. */
  const config = (routing_key: string | null = KEY) =>
    api.config({
      receivers: [
        ...(routing_key ? [{ name: "pager", pagerduty: { url: pager.url, routing_key } }] : []),
        { name: "chat", slack: { url: chat.url } },
        { name: "hook", webhook: { url: hook.url } },
      ],
      ...more,
    });
  async function startWorker(others: ThumpOptions = {}) {
    workers.push(await startThump({ config: config(), ...options, ...others }));
    return workers.at(-1)!;
  }
  const thump = await startWorker();
  await until(() => expect(thump.logs()).toContain("Connected"));

  const triggers = () => pager.accepted().filter(({ json }) => json.event_action === "trigger");
  const hooked = () => hook.accepted().flatMap(({ json }) => json.alerts);
  return {
    ...{ api, pager, chat, hook, thump, config, startWorker, triggers, hooked },
    answer,
    /** How many pages there have been in all. */
    pageCount: () => new Set(triggers().map(({ json }) => json.dedup_key)).size,
    hasOpen: (count: number, key = KEY) =>
      vi.waitFor(() => expect(services[key].alerts.size, thump.logs()).toBe(count), { timeout: 180_000 }),
    /** Waits for one of Thump's notices at the webhook, and gives its text. */
    notice: (name: string, status = "firing"): Promise<string> =>
      until(() => hooked().find((alert) => alert.labels.alertname === name && alert.status === status).annotations.description),
    fill: (...names: string[]) => names.forEach((name) => api.depths.set(name, DEEP)),
    drain: (...names: string[]) => names.forEach((name) => api.depths.set(name, 0)),
  };
}
