/** Throwaway RabbitMQ brokers on loopback. Nothing of them outlives the process that started them. */
import { mkdtempSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createNode, type BrokerOptions, type TestNode } from "./broker-node";
import { isListening, reservePorts, tether } from "./broker-process";
import { requireProgram } from "./programs";

export type { BrokerOptions, TestNode };

/** The addresses, `pid`, `api` and `ctl` are the first node's. To stop a node and start it again, use `nodes`. */
export interface Broker extends Pick<TestNode, "managementUrl" | "amqpUrl" | "metricsUrl" | "ports" | "pid" | "api" | "ctl"> {
  nodes: TestNode[];
  /** Ends every node for good and removes their data. */
  stop(): Promise<void>;
}

export const startBroker = (options?: BrokerOptions) => startCluster(1, options);

export async function startCluster(size: number, options: BrokerOptions = {}): Promise<Broker> {
  const server = requireProgram("rabbitmq");
  const epmdProgram = requireProgram("epmd");
  const ports = await reservePorts();
  const epmdPort = ports.next();
  const folder = mkdtempSync("/tmp/thump-rabbitmq-");
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(RABBITMQ|ERL)_/.test(key))),
    HOME: folder,
    LC_ALL: "C.UTF-8",
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: String(epmdPort),
    ERL_FLAGS: "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
  } as unknown as NodeJS.ProcessEnv;
  const epmd = tether([epmdProgram], env, folder);

  const site = { server, folder, env, nextPort: ports.next };
  const nodes = Array.from({ length: size }, (_, index) =>
    createNode(site, `rabbit${index + 1}`, { ...options, config: { ...joinFirstNode(index), ...options.config } }),
  );

  async function stop() {
    await Promise.all(nodes.map((node) => node.kill()));
    await epmd.end();
    ports.release();
  }

  try {
    while (epmd.running() && !(await isListening(epmdPort))) await sleep(20);
    for (const node of nodes) await node.start();
  } catch (error) {
    await stop();
    throw error;
  }
  const first = nodes[0]!;
  return {
    ...first,
    get pid() {
      return first.pid;
    },
    nodes,
    stop,
  };
}

function joinFirstNode(index: number): BrokerOptions["config"] {
  if (index === 0) return {};
  return {
    "cluster_formation.peer_discovery_backend": "classic_config",
    "cluster_formation.classic_config.nodes.1": "rabbit1@localhost",
    "cluster_formation.classic_config.nodes.2": `rabbit${index + 1}@localhost`,
  };
}
