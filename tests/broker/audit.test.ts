import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { Report } from "@/lib/audit/audit";
import { FINDING_IDS } from "@/lib/config/audit";
import { type Broker, startCluster } from "@/tests/support/broker";
import { FLAWS, type Workshop, buildWell, openWorkshop } from "@/tests/support/designs";
import { type Thump, startThump } from "@/tests/support/thump";

const CONFIG = `
queues:
  - { match: [orders, "payments.*"], critical: true }
audit:
  round_trip: 50ms
  accept:
    - { finding: auto-ack, match: "telemetry.*", reason: A lost sample does no harm. }
`;
const PATIENTLY = { timeout: 150_000, interval: 2000 };

let broker: Broker;
let workshop: Workshop;
let thump: Thump;

async function audit(...words: string[]) {
  const { exitCode, stdout, stderr } = await thump.command("audit", "--json", ...words);
  return { exitCode, stderr, ...(JSON.parse(stdout) as Report) };
}

const namesBy = ({ findings }: Report) => Object.fromEntries(findings.map(({ id, places }) => [id, places.map(({ name }) => name)]));

beforeAll(async () => {
  broker = await startCluster(3);
  workshop = await openWorkshop(broker);
  await buildWell(workshop);
  thump = await startThump({ env: { RABBITMQ_URL: broker.managementUrl }, config: CONFIG });
}, 240_000);

afterAll(async () => {
  workshop?.close();
  await thump?.stop();
  await broker?.stop();
});

test("a well-built application has no findings", async () => {
  // A loaded broker can miss a poll, which is a gap and not a finding.
  await vi.waitFor(async () => {
    const report = await audit("--for", "20s");
    expect(report).toMatchObject({ findings: [], gaps: [], exitCode: 0, clusters: [{ queues: 8 }] });
  }, PATIENTLY);
});

describe("with one of each flaw", () => {
  const expected: Record<string, string[]> = {};

  beforeAll(async () => {
    await thump.kill();
    // RabbitMQ 4 refuses a mirroring policy, and a quorum queue is called unreplicated only among three nodes.
    const possible = FINDING_IDS.filter((id) => id !== "unreplicated-quorum").filter(
      (id) => id !== "mirroring-policy" || workshop.brokerVersion.startsWith("3."),
    );
    for (const id of possible) expected[id] = [await FLAWS[id](workshop)];
    expected["critical-on-one-node"]!.push("payments.transient");
    await (await workshop.channel("sampler")).consume(await workshop.queue("telemetry.cpu"), () => {}, { noAck: true });
    await thump.restart();
  });

  test.concurrent("watching the broker finds each where it is, and nowhere else", async ({ expect }) => {
    const report = await vi.waitFor(async () => {
      const latest = await audit("--for", "25s");
      expect(namesBy(latest)).toEqual(expected);
      return latest;
    }, PATIENTLY);
    expect(report.exitCode).toBe(1);
    expect(report.findings.map(({ risk }) => risk).join(" ")).toMatch(/^(high )+(medium )+(low ?)+$/);
    expect(report.accepted).toMatchObject([
      { id: "auto-ack", places: [{ name: "telemetry.cpu", acceptedBecause: "A lost sample does no harm." }] },
    ]);
  });

  test.concurrent("a running Thump's store gives the same, and --fail-on sets the exit code", async ({ expect }) => {
    await vi.waitFor(async () => expect(namesBy(await audit("--stored"))).toEqual(expected), PATIENTLY);
    const { stdout, exitCode } = await thump.command("audit", "--stored", "--fail-on", "never");
    expect(stdout).toContain("auto-ack [auto-ack]\n  - queue <b>metrics</b>: Seen on 1 of 1 consumer: careless.");
    expect(exitCode).not.toBe(1);
  });

  test.concurrent("with no option it answers from the running Thump, unless it is about another broker", async ({ expect }) => {
    await vi.waitFor(async () => {
      const report = await audit();
      expect([report.stderr, namesBy(report)]).toEqual([expect.stringContaining("what the running Thump has seen"), expected]);
    }, PATIENTLY);
    const elsewhere = await startThump({ web: "only", dataDir: thump.dataDir });
    expect(await elsewhere.command("audit").finally(elsewhere.stop)).toMatchObject({ exitCode: 2, stdout: "" });
  });

  test.concurrent("a user who cannot see the clients does not pass", async ({ expect }) => {
    await broker.api("PUT", "/users/limited", { password: "limited", tags: "management" });
    await broker.api("PUT", "/permissions/%2F/limited", { configure: "^$", write: "^$", read: "^$" });
    const limited = await startThump({ env: { RABBITMQ_URL: broker.managementUrl.replace("guest:guest", "limited:limited") } });
    await limited.kill();
    const { exitCode, stderr } = await limited.command("audit", "--for", "15s", "--fail-on", "never").finally(limited.stop);
    expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining("monitoring tag") });
  });
});

test("a broker that is gone does not pass", async () => {
  await thump.kill();
  workshop.close();
  await broker.stop();
  const { exitCode, stdout, stderr } = await thump.command("audit");
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  expect(stderr).toContain(`127.0.0.1:${broker.ports.management}`);
});
