/** One throwaway RabbitMQ node. */
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { isListening, tether, type Tethered } from "./broker-process";

export interface BrokerOptions {
  /** Beside rabbitmq_management and rabbitmq_prometheus, such as "rabbitmq_mqtt". */
  plugins?: string[];
  /** Lines of rabbitmq.conf, such as { "management_agent.disable_metrics_collector": true }. */
  config?: Record<string, string | number | boolean>;
}

/** What the nodes of a cluster share. */
export interface Site {
  server: string;
  folder: string;
  env: NodeJS.ProcessEnv;
  nextPort(): number;
}

export type TestNode = ReturnType<typeof createNode>;

const BOOT_LIMIT_MS = 220_000;
const AUTHORIZATION = `Basic ${btoa("guest:guest")}`;
const FEW_THREADS = "+S 2:2 +SDcpu 1:1 +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none";

export function createNode(site: Site, shortName: string, { plugins = [], config = {} }: BrokerOptions) {
  const name = `${shortName}@localhost`;
  const folder = join(site.folder, shortName);
  const port = site.nextPort;
  const ports = {
    amqp: port(),
    management: port(),
    metrics: port(),
    distribution: port(),
    mqtt: port(),
    stomp: port(),
    stream: port(),
  };
  const protocols = (["mqtt", "stomp", "stream"] as const).filter((protocol) => plugins.includes(`rabbitmq_${protocol}`));
  const settings = {
    "listeners.tcp.default": `127.0.0.1:${ports.amqp}`,
    "management.tcp.ip": "127.0.0.1",
    "management.tcp.port": ports.management,
    "prometheus.tcp.ip": "127.0.0.1",
    "prometheus.tcp.port": ports.metrics,
    ...Object.fromEntries(protocols.map((protocol) => [`${protocol}.listeners.tcp.default`, `127.0.0.1:${ports[protocol]}`])),
    ...config,
  };
  const env = {
    ...site.env,
    RABBITMQ_NODENAME: name,
    RABBITMQ_DIST_PORT: String(ports.distribution),
    RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, "advanced.config"),
    RABBITMQ_CONF_ENV_FILE: join(folder, "rabbitmq-env.conf"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "enabled_plugins"),
    RABBITMQ_MNESIA_BASE: join(folder, "data"),
    RABBITMQ_LOG_BASE: join(folder, "log"),
    RABBITMQ_PID_FILE: join(folder, "pid"),
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: FEW_THREADS,
  };
  mkdirSync(folder);
  writeFileSync(
    env.RABBITMQ_CONFIG_FILE,
    Object.entries(settings)
      .map(([key, value]) => `${key} = ${value}\n`)
      .join(""),
  );
  writeFileSync(env.RABBITMQ_ENABLED_PLUGINS_FILE, `[${["rabbitmq_management", "rabbitmq_prometheus", ...plugins].join(",")}].`);

  let server: Tethered | undefined;
  let pid: number | undefined;

  /** Calls the management API as an administrator, as in api("PUT", "/queues/%2F/orders", { durable: true }). */
  async function api<Reply = unknown>(method: string, path: string, body?: unknown): Promise<Reply> {
    const reply = await fetch(`http://127.0.0.1:${ports.management}/api/${path.replace(/^\/?(api\/)?/, "")}`, {
      method,
      // On a busy machine the broker may close an idle connection just as it is reused.
      headers: { authorization: AUTHORIZATION, "content-type": "application/json", connection: "close" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(120_000),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${text}`);
    return JSON.parse(text || "null");
  }

  async function isUp() {
    const listening = await Promise.all(["amqp" as const, ...protocols].map((protocol) => isListening(ports[protocol])));
    return (
      listening.every(Boolean) &&
      api("GET", "/overview").then(
        () => true,
        // A broker that takes only OAuth 2 is up once it refuses the password.
        (error) => /basic auth disabled/.test(error.message),
      )
    );
  }

  async function runTool(tool: string, words: string[]) {
    const { stdout } = await promisify(execFile)(join(dirname(site.server), tool), ["-q", "-n", name, ...words], {
      env,
      cwd: "/tmp",
    });
    return stdout;
  }

  return {
    name,
    folder,
    ports,
    managementUrl: `http://guest:guest@127.0.0.1:${ports.management}`,
    amqpUrl: `amqp://guest:guest@127.0.0.1:${ports.amqp}`,
    metricsUrl: `http://127.0.0.1:${ports.metrics}`,
    /** Of the Erlang VM. It changes with each start. */
    get pid() {
      return pid!;
    },
    api,
    /** Runs rabbitmqctl and gives what it printed. */
    ctl: (...words: string[]) => runTool("rabbitmqctl", words),
    /** Starts again with the same data and ports. Start nodes that wait for each other together. */
    async start() {
      pid = undefined;
      if (!server?.running()) server = tether([site.server], env);
      const deadline = Date.now() + BOOT_LIMIT_MS;
      while (!(await isUp())) {
        if (!server.running() || Date.now() > deadline) throw new Error(`RabbitMQ did not start:\n${server.output()}`);
        await sleep(200);
      }
      // RabbitMQ 4.2 now and then runs without its pid file.
      const written = await readFile(env.RABBITMQ_PID_FILE, "utf8").catch(() => runTool("rabbitmqctl", ["eval", "os:getpid()."]));
      pid = Number(/\d+/.exec(written)![0]);
    },
    /** Shuts down in good order, as for a restart. */
    async stop() {
      if (!server?.running()) return;
      if (pid === undefined) return server.end();
      for (const signal of ["SIGTERM", "SIGCONT"]) process.kill(pid, signal);
      await server.ended;
    },
    kill: async () => server?.end(),
    pause: () => void process.kill(pid!, "SIGSTOP"),
    resume: () => void process.kill(pid!, "SIGCONT"),
  };
}
