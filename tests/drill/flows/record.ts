import { connect } from "amqplib";
import { createPoller } from "@/lib/rabbitmq/poller";
import type { Recorded } from "@/lib/store/history/format";
import { startBroker } from "@/tests/support/broker";
import type { Totals } from "@/tests/support/traffic/ledger";
import type { TrafficQueue } from "@/tests/support/traffic/queue";
import { startTraffic } from "@/tests/support/traffic/traffic";
import type { Scenario, Stage } from "./stage";

/** The scenarios as the poller saw them, and as they really were at each poll. */
export interface FlowRecording {
  brokerVersion: string;
  startedAt: number;
  ticks: (Recorded & { truth: Record<string, Totals & { oldestSeconds: number }> })[];
  notes: Record<string, number>;
}

const WARM_UP_SECONDS = 15;
const POLL_SECONDS = 5;

interface Options {
  seconds: number;
  statisticsSeconds?: number;
  usesPlugin?: boolean;
}

/** Plays the scenarios together on a throwaway broker. */
export async function recordFlows(scenarios: Scenario[], { seconds, statisticsSeconds = 5, usesPlugin }: Options): Promise<FlowRecording> {
  const plugins = ["rabbitmq_mqtt", ...(usesPlugin ? ["rabbitmq_prometheus"] : [])];
  const broker = await startBroker({ plugins, config: { collect_statistics_interval: statisticsSeconds * 1000 } });
  const traffic = await startTraffic(broker.amqpUrl);
  const poller = createPoller({ name: "flows", urls: [broker.managementUrl], metricsUrls: usesPlugin ? [broker.metricsUrl] : [] });
  const startedAt = Date.now() + WARM_UP_SECONDS * 1000;
  const recording: FlowRecording = { brokerVersion: traffic.brokerVersion, startedAt, ticks: [], notes: {} };
  const queues: TrafficQueue[] = [];
  const endings: (() => unknown)[] = [];
  const stage: Stage = {
    broker,
    traffic,
    at: (seconds) => traffic.wait(seconds - (Date.now() - startedAt) / 1000),
    note: (name, value) => void (recording.notes[name] = value),
    onEnd: (close) => void endings.unshift(close),
    async queue(name, options) {
      const queue = await traffic.queue(name, options);
      queues.push(queue);
      return queue;
    },
    async channel(name) {
      const connection = await connect(broker.amqpUrl, { noDelay: true, clientProperties: name ? { connection_name: name } : {} });
      // The broker is stopped under its clients at the end, and some scenarios have it close a channel.
      connection.on("error", () => {});
      return (await connection.createChannel()).on("error", () => {});
    },
    every(seconds, act) {
      const timer = setInterval(act, seconds * 1000);
      stage.onEnd(() => clearInterval(timer));
    },
  };

  async function watch() {
    for (let second = 0; second <= seconds; second += POLL_SECONDS) {
      await stage.at(second);
      const snapshot = await poller.poll();
      const truth = queues.map(({ name, truth }) => [name, { oldestSeconds: truth.oldestAgeSeconds, ...truth.totals }]);
      recording.ticks.push({ now: snapshot.at, snapshot, truth: Object.fromEntries(truth) });
    }
  }

  try {
    await Promise.all([watch(), ...scenarios.map((play) => play(stage))]);
    return recording;
  } finally {
    for (const end of endings) await end();
    poller.close();
    traffic.stop();
    await broker.stop();
  }
}
