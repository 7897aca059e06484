import { setTimeout as sleep } from "node:timers/promises";
import type { Broker } from "@/tests/support/broker";
import { CASES } from "./cases/all";
import { BREAKS, type Case, ENDS, type Notes, type Stage } from "./cases/case";
import { type Client, startClient } from "./clients";

/** Seconds for some fifty processes to start and connect, before Thump does. */
const WARM_UP = 40;

export interface Truth {
  brokerVersion: string;
  /** When Thump started. */
  startedAt: number;
  /** By title, of the cases that were played. */
  notes: Record<string, Notes>;
}

const CRASHED = /Traceback|\bError\b/;

/** Plays at once every case that this broker can. `watch` is called when Thump should start. */
export async function playCases(broker: Broker, watch: () => Promise<void>, signal: AbortSignal): Promise<Truth> {
  const { rabbitmq_version: brokerVersion } = await broker.api<{ rabbitmq_version: string }>("GET", "/overview");
  const startedAt = Date.now() + WARM_UP * 1000;
  const at = (seconds: number) => sleep(Math.max(0, startedAt + seconds * 1000 - Date.now()), undefined, { signal });
  const clients: Client[] = [];
  const notes: Truth["notes"] = {};

  async function playCase({ title, vhost = "/", play }: Case) {
    const own: Notes = (notes[title] = {});
    const path = encodeURIComponent(vhost);
    if (vhost !== "/") await broker.api("PUT", `/vhosts/${path}`, {});
    const stage: Stage = {
      breaksAt: startedAt + BREAKS * 1000,
      at,
      async queue(name, { exchange, ...options } = {}) {
        await broker.api("PUT", `/queues/${path}/${name}`, { durable: true, ...options });
        if (!exchange) return;
        await broker.api("PUT", `/exchanges/${path}/${exchange}`, { type: "fanout", durable: true });
        await broker.api("POST", `/bindings/${path}/e/${exchange}/q/${name}`, {});
      },
      consumerTimeout: (queue, seconds) =>
        broker.api("PUT", `/policies/${path}/${queue}-timeout`, {
          pattern: `^${queue}$`,
          definition: { "consumer-timeout": seconds * 1000 },
        }),
      start(kind, settings, words) {
        signal.throwIfAborted();
        const client = startClient(kind, { url: `${broker.amqpUrl}/${path}`, ...settings }, words);
        clients.push(client);
        return client;
      },
      note: (name, value) => void (own[name] = value),
    };
    await play(stage);
  }

  async function watchOnceAllAreUp() {
    await at(0);
    const crashed = clients.find((client) => !client.running() && CRASHED.test(client.output()));
    if (crashed) throw new Error(`A client did not start:\n${crashed.output()}`);
    await watch();
  }

  try {
    await Promise.all([...CASES.filter(({ runsOn }) => runsOn?.(brokerVersion) ?? true).map(playCase), watchOnceAllAreUp(), at(ENDS)]);
    return { brokerVersion, startedAt, notes: structuredClone(notes) };
  } finally {
    await Promise.all(clients.map((client) => client.end()));
  }
}
