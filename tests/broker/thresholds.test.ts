/** The config's commands, run as a user runs them, beside a real broker and a real worker. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startBroker } from "@/tests/support/broker";
import { writeFiles } from "@/tests/support/config";
import { type Thump, startThump } from "@/tests/support/thump";
import { startTraffic } from "@/tests/support/traffic/traffic";

const PASSWORD = "s3cret-word";
const CONFIG = `queues:
  - match: "orders.*"
    role: work
    rules:
      depth: { critical: 50, for: 0s }
receivers: [{ name: chat, webhook: { url: "\${HOOK}" } }]
`;

let broker: Awaited<ReturnType<typeof startBroker>>;
let traffic: Awaited<ReturnType<typeof startTraffic>>;
let thump: Thump;
let orders;

beforeAll(async () => {
  broker = await startBroker();
  await broker.api("PUT", "/users/thump", { password: PASSWORD, tags: "monitoring" });
  await broker.api("PUT", "/permissions/%2F/thump", { configure: "^$", write: "^$", read: "^$" });
  traffic = await startTraffic(broker.amqpUrl);
  const deadLetterTo = await traffic.queue("failed");
  orders = await traffic.queue("orders.eu", { deadLetterTo, ttlSeconds: 3600 });
  await traffic.queue("orders.us", { deadLetterTo, ttlSeconds: 3600 });
  await broker.api("PUT", `/queues/%2F/${encodeURIComponent('odd "*" ${NAME}: #')}`, { durable: true });
  const RABBITMQ_URL = broker.managementUrl.replace(/\/\/(.*@)?/, `//thump:${PASSWORD}@`);
  // The broker refuses what is posted to it, which is all that this receiver is for.
  thump = await startThump({ config: CONFIG, env: { RABBITMQ_URL, HOOK: `${new URL(broker.managementUrl).origin}/hook` } });
});

afterAll(async () => {
  await thump?.stop();
  await traffic?.stop();
  await broker?.stop();
});

const patiently = { timeout: 120_000, interval: 2000 };

test("status exits 0, and then 1 once there is an incident, which explain and replay account for", async () => {
  await vi.waitFor(
    async () => expect(await thump.command("status")).toMatchObject({ exitCode: 0, stdout: "No open incidents.\n" }),
    patiently,
  );
  await (await orders.publisher({ perSecond: 0 })).burst(100);
  await vi.waitFor(async () => expect((await thump.command("status")).stdout).toMatch(/^CRITICAL {2}orders\.eu/), patiently);
  const status = await thump.command("status", "--json");
  expect(status.exitCode).toBe(1);
  const [incident] = JSON.parse(status.stdout).items;

  const { stdout } = await thump.command("explain", "orders.eu");
  expect(stdout).toMatch(/now +100 ready/);
  expect(stdout).toMatch(/^depth \(critical\): orders.eu is too deep\n(  .*\n)*  critical +50 +thump\.yaml:5$/m);
  expect(stdout).toMatch(/critical +chat/);
  const earlier = await thump.command("explain", "orders.eu", "--at", new Date(incident.openedAt).toISOString());
  expect(earlier.stdout).toMatch(/^depth \(critical\): .*\n +Depth: 100, against a limit of 50 \(thump\.yaml:5\)$/m);

  writeFiles(thump.folder, { "new.yaml": CONFIG.replace("50", "500") });
  expect((await thump.command("export", "all.gz")).exitCode).toBe(0);
  for (const source of [[], ["all.gz"]]) {
    const { changes } = JSON.parse((await thump.command("replay", ...source, "--config", "new.yaml", "--json")).stdout);
    expect(changes.incidents).toMatchObject([{ change: "lost", before: { id: incident.id, openedAt: incident.openedAt } }]);
    expect(changes.messages).toMatchObject([{ change: "lost", before: { receiver: "chat", reason: "opened" } }]);
  }
});

test("init writes a file with reasons and no secret, which fits the broker, and never overwrites one", async () => {
  expect(await thump.command("init")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("never overwrites") });
  expect(readFileSync(join(thump.folder, "thump.yaml"), "utf8")).toBe(CONFIG);

  expect((await thump.command("init", "first.yaml")).exitCode).toBe(0);
  const text = readFileSync(join(thump.folder, "first.yaml"), "utf8");
  expect(text).toContain('- match: "orders.*"  # 2 queues: orders.eu and orders.us');
  expect(text).toContain("  critical: 48m  # 80% of the 1 h TTL");
  expect(text).not.toContain(PASSWORD);
  const alone = await startThump({ web: "only", config: CONFIG, env: { RABBITMQ_URL: thump.env.RABBITMQ_URL } });
  const fromBroker = await alone.command("init", "-").finally(alone.stop);
  expect(fromBroker.stdout, "where no worker is watching").toContain("  critical: 48m  # 80% of the 1 h TTL");
  const checked = await thump.command("check", "first.yaml", "--live");
  expect(checked).toMatchObject({ exitCode: 0, stderr: "", stdout: expect.stringContaining("2 queue entries") });
  expect(checked.stdout).toMatch(/RabbitMQ \d+\.\d+[^]*Nothing is hidden/);
});

test("check passes a file that holds only comments, and says that it is empty", async () => {
  writeFiles(thump.folder, { "blank.yaml": "# To do\n" });
  expect(await thump.command("check", "blank.yaml")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("blank.yaml is empty") });
});

test("check --live finds patterns that match nothing, and entries that clash on a real queue", async () => {
  writeFiles(thump.folder, {
    "typos.yaml": `queues:
  - match: ["orders.*", "oders.*"]
    rules: { oldest-age: { warning: 5m } }
  - match: { vhost: staging }
  - match: "*.us"
    rules: { oldest-age: { critical: 1m } }`,
  });
  expect((await thump.command("check", "typos.yaml")).exitCode).toBe(0);
  const { exitCode, stderr } = await thump.command("check", "typos.yaml", "--live");
  expect(exitCode).toBe(1);
  expect(stderr.trim().split("\n")).toEqual([
    'typos.yaml:2: "oders.*" matches no queue; did you mean "orders.*"?',
    expect.stringMatching(/^typos.yaml:3: oldest-age.warning \(5m, typos.yaml:3\) is past critical \(1m, typos.yaml:6\)/),
    "typos.yaml:4: this entry matches no queue",
  ]);
});

test("check --live says what a restricted user cannot see, and the line that mends it", async () => {
  await broker.api("PUT", "/users/guestly", { password: PASSWORD, tags: "monitoring" });
  const cluster = (password: string) =>
    `clusters: [{ url: "${new URL(broker.managementUrl).origin}", username: guestly, password: ${password} }]`;
  writeFiles(thump.folder, {
    "hidden.yaml": `${cluster(PASSWORD)}\n${CONFIG.replace("HOOK", "UNSET")}`,
    "wrong.yaml": cluster("wrong-word"),
  });

  const hidden = await thump.command("check", "hidden.yaml", "--live");
  expect(hidden).toMatchObject({
    exitCode: 1,
    stderr: "",
    stdout: expect.stringMatching(/Cannot see: .*\n(.*\n)? +To mend it: .*set_permissions/),
  });
  const wrong = await thump.command("check", "wrong.yaml", "--live");
  expect(wrong).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/password/i) });
  expect(wrong.stdout + wrong.stderr).not.toContain("wrong-word");
});

test("with the worker stopped, status exits 2", async () => {
  await thump.kill("SIGTERM");
  await (
    await thump.db()
  )
    .updateTable("worker")
    .set({ ticked_at: Date.now() - 600_000 })
    .execute();
  expect(await thump.command("status")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not running") });
});
