/** Prometheus at its leanest for this job: the four families that queue rules need, scraped and judged every 5 s. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { stringify } from "yaml";
import { reservePorts } from "@/tests/support/broker-process";
import { folderWith } from "@/tests/support/config";
import { requireProgram } from "@/tests/support/programs";

const FAMILIES = ["queue_coarse_metrics", "queue_consumer_count", "queue_delivery_metrics", "queue_exchange_metrics"];

const Q = "rabbitmq_detailed_queue";
const rate = (counter: string) => `rate(${Q}_messages_${counter}_total[30s])`;
const RULES = {
  Growing: `deriv(${Q}_messages[1m]) > 1 and ${Q}_messages_ready > 30`,
  NoConsumers: `${Q}_consumers == 0 and ${Q}_messages_ready > 0`,
  Saturated: `${Q}_messages_unacked / (${Q}_consumers * 10) > 0.95`,
  Stuck: `${Q}_messages_unacked > 0 and ${rate("acked")} == 0`,
  Redelivering: `${rate("redelivered")} > 1`,
  Rejecting: `1 - ${rate("acked")} / ${rate("delivered_ack")} > 0.1`,
};

export async function startPrometheus(metricsUrl: string, proxyUrl: string) {
  const ports = await reservePorts();
  const address = `127.0.0.1:${ports.next()}`;
  const target = { job_name: "rabbitmq", metrics_path: "/metrics/detailed", params: { family: FAMILIES }, proxy_url: proxyUrl };
  const folder = folderWith({
    "rules.yml": stringify({
      groups: [{ name: "queues", rules: Object.entries(RULES).map(([alert, expr]) => ({ alert, expr, for: "30s" })) }],
    }),
    "prometheus.yml": stringify({
      global: { scrape_interval: "5s", evaluation_interval: "5s" },
      rule_files: ["rules.yml"],
      scrape_configs: [{ ...target, static_configs: [{ targets: [new URL(metricsUrl).host] }] }],
    }),
  });
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const child = spawn(requireProgram("prometheus"), flags, { cwd: folder.path, stdio: "ignore" });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill("SIGKILL"));
  return {
    pid: child.pid!,
    async queuesSeen() {
      const { data } = await (await fetch(`http://${address}/api/v1/query?query=count(${Q}_messages_ready)`)).json();
      return Number(data.result[0]?.value[1] ?? 0);
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      folder[Symbol.dispose]();
      ports.release();
    },
  };
}
