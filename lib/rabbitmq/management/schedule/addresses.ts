/** A cluster's management addresses. Thump stays with one until it fails and another answers. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { atDefaultUrl, noAnswer } from "@/lib/rabbitmq/http/problems";
import { Reading, until } from "@/lib/rabbitmq/http/reading";
import type { Problem } from "@/lib/rabbitmq/snapshot";
import { getOwnTags } from "@/lib/rabbitmq/management/replies/overview";

/** How long the answer to a ping counts as current. */
export const PING_VALID_MS = 6000;

/** After the first ping returns, how long to wait for an address that is earlier in the list. */
const PREFERRED_WAIT_MS = 300;

export class Addresses {
  private readonly all: { client: Client; ping: Reading<string[]>; answeredAt: number }[];
  private readonly readings: Reading<unknown>[] = [];

  constructor(clients: Client[]) {
    this.all = clients.map((client) => {
      const ping = new Reading(() => getOwnTags(client), { overdue: (ms) => noAnswer(client.target, ms), keepMs: PING_VALID_MS });
      return { client, ping, answeredAt: -Infinity };
    });
  }

  private get first() {
    const [first] = this.all;
    if (!first) throw new Error("A cluster needs a management URL.");
    return first;
  }

  get current(): Client {
    return this.first.client;
  }

  /** Whether the current node answered for itself at the last `failOver`. */
  get isAlive(): boolean {
    return Date.now() - this.first.answeredAt < PING_VALID_MS;
  }

  /** Adds to the current address's problem that it is only the default, or that every other address fails too. */
  explain(problem: Problem): Problem {
    if (this.current.target.isDefault) return atDefaultUrl(problem);
    const others = this.all.slice(1);
    if (others.length === 0 || this.isAlive || !others.every(({ ping }) => ping.trouble)) return problem;
    const message = `${problem.message} The other ${others.length === 1 ? "address fails" : `${others.length} addresses fail`} too.`;
    return { ...problem, message, addressesTried: this.all.length };
  }

  /** A reading that is always asked of the current address. */
  reading<T>(ask: (client: Client) => Promise<T>, keepMs?: number): Reading<T> {
    const reading = new Reading(() => ask(this.current), { overdue: (ms) => noAnswer(this.current.target, ms), keepMs });
    this.readings.push(reading);
    return reading;
  }

  /** Switches to another address that answers, and returns true. A slow one that answers a ping is kept: its peers would be as slow. */
  async failOver(deadline: number, trouble: "slow" | "failed"): Promise<boolean> {
    const candidates = trouble === "slow" ? this.all : this.all.slice(1);
    const answering = new Set<(typeof candidates)[number]>();
    const pings = candidates.map(async (address) => {
      if ((await address.ping.read(deadline)).status !== "seen") throw new Error("no sign of life");
      address.answeredAt = Date.now();
      answering.add(address);
    });
    await Promise.any(pings).catch(() => {});
    await until(Date.now() + PREFERRED_WAIT_MS, Promise.allSettled(pings));
    const next = candidates.find((address) => answering.has(address));
    if (!next || next === this.first) return false;
    this.current.abortAll();
    for (const reading of this.readings) reading.forget();
    this.all.push(...this.all.splice(0, this.all.indexOf(next)));
    return true;
  }

  close(): void {
    for (const { client } of this.all) client.abortAll();
  }
}
