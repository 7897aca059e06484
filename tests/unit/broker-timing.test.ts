/** How the poller treats a broker that is slow, hung or frozen, on a virtual clock. */
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { Client } from "@/lib/rabbitmq/http/client";
import { ManagementSource } from "@/lib/rabbitmq/management/source";
import { problemIn, seenIn } from "@/tests/support/broker-polls";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const NODES = ["a", "b", "c"];

/** A three-node cluster. `delay` gives the seconds that a request takes, and `uptime` is its statistics' clock. */
function cluster() {
  const model = {
    delay: (() => 0) as (path: string) => number,
    uptime: () => Date.now(),
    published: () => 0,
    alarm: true,
    unroutable: 0,
    queues: ["orders"],
    asked: [] as string[],
  };
  const replies = {
    overview: () => ({
      rabbitmq_version: "4.2.5",
      object_totals: { queues: 1 },
      message_stats: { publish: model.published(), drop_unroutable: model.unroutable },
    }),
    nodes: () => NODES.map((name) => ({ name, running: true, uptime: model.uptime(), mem_alarm: model.alarm && name === "b" })),
    queues: () => model.queues.map((name) => ({ vhost: "/", name, messages_ready: 5 })),
  };
  const client: Client = {
    target: { base: "http://rabbit", service: "management" },
    async get(path, read) {
      const resource = path.replace(/^\/api\/|\?.*/g, "");
      model.asked.push(resource);
      const seconds = model.delay(path);
      if (seconds > 0) await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      return read(JSON.stringify(replies[resource]?.() ?? []))!;
    },
    abortAll() {},
  };
  const source = new ManagementSource([client]);
  async function pollFor(seconds: number) {
    const polls = [];
    for (let passed = 0; passed < seconds; passed += 5) {
      const poll = source.read(Date.now() + 3800, "depths");
      await vi.advanceTimersByTimeAsync(5000);
      polls.push(await poll);
    }
    return polls;
  }
  return Object.assign(model, {
    pollFor,
    timesAsked: (resource: string) => model.asked.filter((each) => each === resource).length,
  });
}

const statesIn = ({ nodes }) => (nodes.status === "seen" ? nodes.value.map(({ state }) => state).join() : nodes.status);

/** As real nodes behave while "c" is paused: 3.10 takes 10 s to reach a healthy peer, and 4.2 no time. */
const whilePaused = (peerSeconds: number, resumesAt: number) => (path: string) => {
  if (path.includes("whoami")) return 0;
  if (path.includes("nodes?disable_stats")) return 5;
  return /attempts\/[ab]/.test(path) ? peerSeconds : (resumesAt - Date.now()) / 1000;
};

describe("while one node hangs", () => {
  test.each([
    [0, 2],
    [10, 3],
  ])("with peers that take %i s, poll %i and all later ones name it", async (peerSeconds, polls) => {
    const broker = cluster();
    await broker.pollFor(10);
    Object.assign(broker, { asked: [], delay: whilePaused(peerSeconds, Date.now() + 52_000) });
    const hung = await broker.pollFor(50);
    expect(new Set(hung.slice(polls - 1).map(statesIn))).toEqual(new Set(["running,running,unresponsive"]));
    expect(seenIn(hung.at(-1).nodes)[1]).toMatchObject({ memoryAlarm: true, uptimeSeconds: null });
    expect(hung.map(({ queues }) => problemIn(queues).kind)).toEqual(Array(10).fill("timeout"));
    expect(["overview", "nodes", "auth/attempts/c", "queues"].map(broker.timesAsked)).toEqual([1, 1, 1, 0]);

    broker.delay = () => 0;
    expect(statesIn((await broker.pollFor(10))[1])).toBe("running,running,running");
  });

  test("it is named although Thump starts only then", async () => {
    const broker = Object.assign(cluster(), { delay: whilePaused(10, Date.now() + 100_000) });
    expect(statesIn((await broker.pollFor(25)).at(-1))).toBe("running,running,unresponsive");
  });

  test("no node is blamed when all are slow alike", async () => {
    const broker = cluster();
    await broker.pollFor(10);
    broker.delay = (path) => (path.includes("whoami") ? 0 : 12);
    expect((await broker.pollFor(120)).map(statesIn).join()).not.toMatch(/unresponsive|down/);
  });
});

test("a list that always takes longer than a poll is read again and again, one request at a time", async () => {
  const broker = Object.assign(cluster(), { delay: (path: string) => (path.includes("/queues") ? 12 : 0) });
  await broker.pollFor(15);
  const statuses = (await broker.pollFor(45)).map(({ queues }) => queues.status);
  expect(statuses).toEqual(Array(3).fill(["not-asked", "not-asked", "seen"]).flat());
  expect(broker.timesAsked("queues")).toBe(4);
});

test("connections are read at every poll only while they can be changing", async () => {
  const broker = Object.assign(cluster(), { alarm: false });
  await broker.pollFor(30);
  const timesRead = async () => (await broker.pollFor(20)).filter(({ connections }) => connections.status === "seen").length;
  expect(await timesRead()).toBe(0);
  broker.alarm = true;
  expect(await timesRead()).toBe(4);
});

test("routes are read once a minute, and at once when a queue appears or a publish finds no route", async () => {
  const broker = cluster();
  const readAt = async (seconds: number) =>
    (await broker.pollFor(seconds)).flatMap(({ topology }, index) => (topology.status === "seen" ? [5 * index] : []));
  expect(await readAt(70)).toEqual([0, 55]);
  broker.queues.push("new");
  expect(await readAt(30)).toEqual([0, 10]);
  broker.unroutable++;
  expect(await readAt(30)).toEqual([0, 10]);
});

describe("statistics that stand still", () => {
  test("are read once a round where rounds are a minute apart", async () => {
    const broker = Object.assign(cluster(), { uptime: () => Math.floor(Date.now() / 60_000) });
    await broker.pollFor(130);
    const statuses = (await broker.pollFor(180)).map(({ queues }) => queues.status);
    expect(statuses.filter((status) => status !== "not-asked")).toEqual(["seen", "seen", "seen"]);
  });

  test("are still read where only the nodes' own figures are stuck", async () => {
    const broker = Object.assign(cluster(), { published: () => Date.now() });
    await broker.pollFor(15);
    broker.uptime = () => 1;
    expect(new Set((await broker.pollFor(120)).map(({ queues }) => queues.status))).toEqual(new Set(["seen"]));
  });

  test("are not passed on as new once frozen, and end as a problem", async () => {
    const broker = cluster();
    await broker.pollFor(15);
    const frozenAt = Date.now();
    broker.uptime = () => frozenAt;
    const polls = (await broker.pollFor(90)).slice(3);
    expect(polls.flatMap(({ queues, channels }) => [queues.status, channels.status])).not.toContain("seen");
    expect(problemIn(polls.at(-1).queues).message).toContain("have not moved");
    broker.uptime = () => Date.now();
    expect((await broker.pollFor(5))[0].queues.status).toBe("seen");
  });
});
