import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Channel, connect } from "amqplib";
import { type Random, seededRandom } from "./random";

const TICK_MS = 25;
const GOODBYE_MS = 5000;

/** One connection with one channel, as a small service has. */
export interface Client {
  /** The name that the connection gives itself. */
  name: string;
  channel: Channel;
  brokerVersion: string;
  random: Random;
  open: boolean;
  /** Calls `advance` with the time, on every tick of the shared clock, for as long as the channel is open. */
  onTick(advance: (now: number) => void): void;
  close(): Promise<void>;
}

/** What all the actors of one run share: the broker's address, a clock, a seed and a way to stop. */
export class World {
  /** The longest that the clock has stood still, which tells whether the machine kept up. */
  longestStallMs = 0;
  /** Names of the connections that ended without being asked to. */
  readonly dropped: string[] = [];
  private lastId = 0;
  private lastTickAt = Date.now();
  private readonly names = new Map<string, number>();
  private readonly actors = new Set<(now: number) => void>();
  private readonly ending = new AbortController();
  private readonly clock = setInterval(() => this.tick(), TICK_MS).unref();

  constructor(
    private readonly url: string,
    private readonly seed: number,
  ) {
    setMaxListeners(0, this.ending.signal);
  }

  nextId = () => ++this.lastId;

  /** Rejects once the traffic is stopped, which ends any script that is waiting. */
  wait = (seconds: number) => sleep(Math.max(0, seconds * 1000), undefined, { signal: this.ending.signal });

  async connect(service: string, { confirms = false, url = this.url } = {}): Promise<Client> {
    this.names.set(service, (this.names.get(service) ?? 0) + 1);
    const name = `${service}-${this.names.get(service)}`;
    const socket = { noDelay: true, signal: this.ending.signal, clientProperties: { connection_name: name } };
    const connection = await connect(url, socket);
    // Tests stop brokers under running traffic. The channel's "close" is what ends an actor.
    connection.on("error", () => {});
    const channel = await (confirms ? connection.createConfirmChannel() : connection.createChannel());
    channel.on("error", () => {});
    const client: Client = {
      name,
      channel,
      brokerVersion: connection.connection.serverProperties.version,
      random: seededRandom(this.seed).fork(name),
      open: true,
      onTick: (advance) => {
        const actor = (now: number) => (client.open ? advance(now) : void this.actors.delete(actor));
        this.actors.add(actor);
      },
      close: async () => {
        if (!client.open) return;
        client.open = false;
        // Closing the channel first flushes its acks. A blocked connection never answers.
        const goodbye = channel.close().then(() => connection.close());
        await Promise.race([goodbye.catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
      },
    };
    channel.on("close", () => {
      if (client.open && !this.ending.signal.aborted) this.dropped.push(name);
      client.open = false;
    });
    return client;
  }

  pause() {
    clearInterval(this.clock);
  }

  stop() {
    this.pause();
    this.ending.abort();
  }

  private tick() {
    const now = Date.now();
    this.longestStallMs = Math.max(this.longestStallMs, now - this.lastTickAt);
    this.lastTickAt = now;
    for (const actor of this.actors) actor(now);
  }
}
