/** A cluster's management addresses. Thump stays with one until it fails and another answers. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { noAnswer } from "@/lib/rabbitmq/http/problems";
import { Reading, until } from "@/lib/rabbitmq/http/reading";
import type { Problem } from "@/lib/rabbitmq/snapshot";
import { getOwnTags } from "@/lib/rabbitmq/management/replies/overview";

/** A sign of life that is older says nothing of now. */
export const SIGN_OF_LIFE_MS = 6000;

/** How long after the first answer an address that comes earlier in line may still give its own. */
const CLOSE_SECOND_MS = 300;

export class Addresses {
  private readonly all: { client: Client; ping: Reading<string[]>; answeredAt: number }[];

  constructor(clients: Client[]) {
    this.all = clients.map((client) => {
      const ping = new Reading(() => getOwnTags(client), { overdue: (ms) => noAnswer(client.target, ms), keepMs: SIGN_OF_LIFE_MS });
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
    return Date.now() - this.first.answeredAt < SIGN_OF_LIFE_MS;
  }

  /** Adds to the current address's problem that the others do no better. */
  widen(problem: Problem): Problem {
    const others = this.all.slice(1);
    if (others.length === 0 || this.isAlive || !others.every(({ ping }) => ping.trouble)) return problem;
    const message = `${problem.message} The other ${others.length === 1 ? "address fails" : `${others.length} addresses fail`} too.`;
    return { ...problem, message, addressesTried: this.all.length };
  }

  /** A reading that is always asked of the current address. */
  reading<T>(ask: (client: Client) => Promise<T>, keepMs?: number): Reading<T> {
    return new Reading(() => ask(this.current), { overdue: (ms) => noAnswer(this.current.target, ms), keepMs });
  }

  /** Moves on and gives true if another address answers. A slow one that shows life is kept: its peers would be as slow. */
  async failOver(deadline: number, trouble: "slow" | "failed"): Promise<boolean> {
    const candidates = trouble === "slow" ? this.all : this.all.slice(1);
    const answering = new Set<(typeof candidates)[number]>();
    const pings = candidates.map(async (address) => {
      if ((await address.ping.read(deadline)).status !== "seen") throw new Error("no sign of life");
      address.answeredAt = Date.now();
      answering.add(address);
    });
    await Promise.any(pings).catch(() => {});
    await until(Date.now() + CLOSE_SECOND_MS, Promise.allSettled(pings));
    const next = candidates.find((address) => answering.has(address));
    if (!next || next === this.first) return false;
    this.current.hangUp();
    this.all.push(...this.all.splice(0, this.all.indexOf(next)));
    return true;
  }

  close(): void {
    for (const { client } of this.all) client.hangUp();
  }
}
