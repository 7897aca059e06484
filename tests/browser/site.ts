/** A real broker with traffic, and Thump behind a password, with a receiver in Slack's place and a browser in front. */
import { vi } from "vitest";
import type { QueueRef } from "@/lib/store/rows/ids";
import { startBroker } from "@/tests/support/broker";
import { type Visitor, startBrowser } from "@/tests/support/browser";
import { startReceiver } from "@/tests/support/receiver";
import { startThump } from "@/tests/support/thump";
import { startTraffic } from "@/tests/support/traffic/traffic";

export const PASSWORD = "correct horse";
export const WAIT = { timeout: 150_000, interval: 500 };
const TOKEN = "0123456789abcdef0123456789abcdef";

export type Site = Awaited<ReturnType<typeof startSite>>;

export async function startSite(config: string) {
  const [broker, slack, browser] = await Promise.all([
    startBroker({ config: { collect_statistics_interval: 1000 } }),
    startReceiver(),
    startBrowser(),
  ]);
  const traffic = await startTraffic(broker.amqpUrl);
  const env = {
    RABBITMQ_URL: broker.managementUrl,
    SLACK_WEBHOOK_URL: slack.url,
    THUMP_PASSWORD: PASSWORD,
    THUMP_API_TOKENS: TOKEN,
  };
  const thump = await startThump({ web: true, config, env });

  const api = async (path: string) =>
    (await fetch(`${thump.url}/api/v1/${path}`, { headers: { Authorization: `Bearer ${TOKEN}` } })).json();

  return {
    url: thump.url,
    brokerVersion: traffic.brokerVersion,
    broker,
    browser,
    api,

    /** A queue with steady traffic, once Thump has seen that traffic. */
    async busyQueue(name: string, consumers: number) {
      const queue = await traffic.queue(name, { exchange: "shop", deadLetterTo: await traffic.queue(`failed.${name}`) });
      const workers = await queue.consumers(consumers, { prefetch: 5, workMs: 20 });
      await queue.publisher({ perSecond: 10 });
      const isBusy = (item: { name: string; ackPerSecond: number }) => item.name === name && item.ackPerSecond > 0;
      const listed = `queues?${new URLSearchParams({ search: name })}`;
      const { cluster, vhost } = await vi.waitUntil(async () => (await api(listed)).items.find(isBusy), WAIT);
      return { queue, workers, ref: { cluster, vhost, name } };
    },

    incidentOn: ({ cluster, vhost, name }: QueueRef) =>
      vi.waitUntil(async () => (await api(`incidents?${new URLSearchParams({ cluster, vhost, queue: name })}`)).items[0], WAIT),

    /** The link to a queue's page, as a Slack message carries it. */
    async alertLinkTo(name: string) {
      const link = new RegExp(`http[^<>|"\\s]*/queue\\?[^<>|"\\s]*${name}`);
      const found = await vi
        .waitUntil(() => slack.requests.flatMap(({ text }) => text.match(link) ?? [])[0], WAIT)
        .catch(() => {
          throw new Error(
            `No link to ${name} came in:\n${slack.requests.map(({ json }) => json.text ?? json.status).join("\n")}\n${thump.logs()}`,
          );
        });
      return found.replaceAll("&amp;", "&");
    },

    async signedIn(visitor?: Visitor) {
      const visit = await browser.visit(visitor);
      await visit.page.request.post(`${thump.url}/api/v1/session`, { data: { password: PASSWORD } });
      return visit;
    },

    async stop() {
      traffic.stop();
      await Promise.all([browser.stop(), thump.stop(), slack.stop(), broker.stop()]);
    },
  };
}
