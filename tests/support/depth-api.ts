/** A stand-in for the management API whose queues have only a depth, so that a test can raise and clear alerts at will. */
import { RULES } from "@/lib/engine/rules/registry";
import { startReceiver } from "./receiver";

export const DEEP = 1000;

export async function startDepthApi(names: string[]) {
  const depths = new Map(names.map((name) => [name, 0]));
  const nodes = new Map(["rabbit@a", "rabbit@b", "rabbit@c"].map((name) => [name, true]));
  const broker = { up: true };
  const startedAt = Date.now();
  const queue = ([name, depth]: [string, number]) => {
    return {
      name,
      vhost: "/",
      type: "classic",
      node: "rabbit@a",
      state: "running",
      durable: true,
      messages_ready: depth,
      messages_unacknowledged: 0,
      consumers: 0,
    };
  };
  const answers: Record<string, () => object> = {
    overview: () => ({ rabbitmq_version: "4.2.0", cluster_name: "shop", object_totals: { queues: depths.size } }),
    whoami: () => ({ name: "guest", tags: ["monitoring"] }),
    nodes: () => Array.from(nodes, ([name, running]) => ({ name, running, uptime: 86_400_000 + Date.now() - startedAt })),
    vhosts: () => [{ name: "/" }],
    queues: () => [...depths].map(queue),
  };
  const server = await startReceiver(({ url }) =>
    broker.up ? { status: 200, body: answers[/^\/api\/([^?]*)/.exec(url)![1]!]?.() ?? [] } : "reset",
  );

  /** A thump.yaml that polls it every second, in which a queue that is `DEEP` is critical at once and nothing else alerts. */
  function config({ rules: moreRules, ...more }: Record<string, unknown>): string {
    const depth = { critical: DEEP, for: "0s", clear_for: "0s" };
    const rules = { ...Object.fromEntries(RULES.map(({ id }) => [id, "off"])), depth, ...(moreRules as object) };
    return ["poll_interval: 1s", `clusters: [{ name: prod, url: "${server.url}" }]`]
      .concat(Object.entries({ rules, ...more }).map(([key, value]) => `${key}: ${JSON.stringify(value)}`))
      .join("\n");
  }
  return { depths, nodes, broker, url: server.url, config, stop: server.stop };
}
