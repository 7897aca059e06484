import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { parseAddress } from "@/lib/rabbitmq/http/address";
import { grantMonitoring, grantVhosts } from "@/lib/rabbitmq/fixes";
import { readLabels } from "@/lib/rabbitmq/prometheus/exposition";
import { pollerFor, problemIn } from "@/tests/support/broker-polls";
import { startReceiver } from "@/tests/support/receiver";

describe("a pasted URL", () => {
  test.each([
    ["http://rabbit:15672/", "http://rabbit:15672"],
    ["  'HTTP://Rabbit:15672/api/'\n", "http://rabbit:15672"],
    ["http://rabbit:15672/#/", "http://rabbit:15672"],
    ["http://rabbit:15672/#/queues/%2F/orders", "http://rabbit:15672"],
    ["http://rabbit:15672/#/nodes/rabbit@host", "http://rabbit:15672"],
    ["http://rabbit:15672/api/nodes/rabbit@host?memory=true", "http://rabbit:15672"],
    ["http://rabbit:15672/api/index.html", "http://rabbit:15672"],
    ["https://gateway/rabbit/#/queues", "https://gateway/rabbit"],
    ["https://gateway/api/rabbit/api", "https://gateway/api/rabbit"],
    ["http://api", "http://api"],
    ["rabbit", "http://rabbit:15672"],
    ["rabbit:8080/mq", "http://rabbit:8080/mq"],
    ["rabbit:80", "http://rabbit"],
    ["rabbit:15671", "https://rabbit:15671"],
    ["[::1]", "http://[::1]:15672"],
  ])("%j is %s", (typed, base) => expect(parseAddress(typed, "management")).toEqual({ base }));

  test.each(["node1", "node1:15692/metrics", "http://node1:15692/metrics/detailed?family=queue_metrics"])(
    "%s is a plugin's address",
    (typed) => {
      expect(parseAddress(typed, "metrics").base).toBe("http://node1:15692");
    },
  );

  test("gives any password back, whether it was encoded or not", () => {
    const check = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), fc.string(), (wide, narrow) => {
      for (const password of [wide, narrow]) {
        for (const typed of [encodeURIComponent(password), password.replaceAll("%", "%25")]) {
          const address = parseAddress(`https://me@corp:${typed}@rabbit:15671/#/queues`, "management");
          expect(address).toEqual({ base: "https://rabbit:15671", username: "me@corp", password });
        }
      }
    });
    fc.assert(check, { seed: 5, numRuns: 500 });
  });

  test.each([
    ["amqps://me:s3cret@rabbit:5671/vhost", "Use https://user:password@rabbit:15671"],
    ["http://me:s3cret", "not a valid address"],
    ["http://me:s3cret@", "not a valid address"],
    ["http://me:s3cret@rabbit:port", "not a valid address"],
    ["http//me:s3cret@rabbit", "not a valid address"],
    ["http:/me:s3cret@rabbit", "not a valid address"],
    ["", "not a valid address"],
  ])("%j is refused without being repeated", (typed, said) => {
    expect(() => parseAddress(typed, "management")).toThrow(said);
    expect(() => parseAddress(typed, "management")).not.toThrow("s3cret");
  });
});

test("a name in a command to paste stays one word", () => {
  expect(grantVhosts({ username: "me" }, ["a b'; rm x"]).split("run: ")[1]).toBe(
    `rabbitmqctl set_permissions -p 'a b'\\''; rm x' me '^$' '^$' '^$'`,
  );
});

test("a command that replaces tags or permissions is given only where it loses none", () => {
  const me = { username: "me" };
  expect(grantMonitoring(me, ["policymaker", "team-a"])).toMatch(
    /management UI.* run: rabbitmqctl set_user_tags me policymaker team-a monitoring$/,
  );
  for (const unsure of [grantMonitoring(me), grantVhosts(me, [])]) {
    expect(unsure).toContain("management UI");
    expect(unsure).not.toContain("run: ");
  }
});

test("a label is read whether or not the broker escapes it", () => {
  const labels = { vhost: "/", queue: 'App\\new "x", {y}' };
  expect(readLabels(String.raw`{vhost="/",queue="App\\new \"x\", {y}"}`, true)).toEqual(labels);
  expect(readLabels(String.raw`{vhost="/",queue="App\new "x", {y}"}`, false)).toEqual(labels);
});

test("a reply past 128 MB is refused, however small it is when packed", async (context) => {
  const packed = Buffer.concat(Array(130).fill(gzipSync(" ".repeat(1_000_000))));
  const server = createServer(({ url }, response) =>
    response.setHeader("content-encoding", "gzip").end(url!.includes("overview") ? packed : ""),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => void server.close());
  const { until } = pollerFor(context, `127.0.0.1:${(server.address() as AddressInfo).port}`);
  await until(({ overview }) =>
    expect(problemIn(overview)).toMatchObject({ kind: "too-large", message: expect.stringContaining("128 MB") }),
  );
});

test("a proxy in the environment is not used, and a redirect is not followed", async (context) => {
  const elsewhere = await startReceiver();
  const server = await startReceiver(() => ({ status: 302, headers: { location: elsewhere.url } }));
  vi.stubEnv("http_proxy", elsewhere.url).stubEnv("no_proxy", "").stubEnv("NO_PROXY", "");
  context.onTestFinished(async () => void (vi.unstubAllEnvs(), await Promise.all([elsewhere.stop(), server.stop()])));
  await pollerFor(context, server.url).until(({ overview }) => expect(problemIn(overview).message).toContain("redirects (302)"));
  expect(elsewhere.requests).toEqual([]);
});

test("a refused sign-in is not tried again at every poll, and the problem counts the addresses", async (context) => {
  const servers = await Promise.all([1, 2].map(() => startReceiver(() => ({ status: 401 }))));
  context.onTestFinished(async () => void (vi.useRealTimers(), await Promise.all(servers.map(({ stop }) => stop()))));
  vi.useFakeTimers({ toFake: ["Date"] });
  const { poll } = pollerFor(context, "", { urls: [servers[0].url.replace("//", "//me:s3cret@"), servers[1].url] });
  for (let polls = 0; polls < 3; polls++) await poll();
  expect(problemIn((await poll()).queues)).toMatchObject({ kind: "denied", addressesTried: 2 });
  expect(servers.map(({ requests }) => requests.length)).toEqual([2, 1]);
  expect(servers[1].requests[0].headers.authorization).toBe(`Basic ${btoa("me:s3cret")}`);
});
