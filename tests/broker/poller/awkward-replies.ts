/** Inputs that have broken other monitors. */
import { test } from "vitest";
import { engineFor, pollerFor, problemIn, queueIn, seenIn } from "@/tests/support/broker-polls";
import type { Site } from "./site";

/** Makes "waiting" alert, and nothing else. */
const DEPTH_ONLY = `
rules: { no-consumers: off, oldest-age: off, stuck-consumer: off, confirms-stalled: off, link-down: off, unacked-saturation: off }
queues: [{ match: waiting, rules: { depth: { critical: 1 } } }]`;

const edited = (resource: string, edit) => (passing) => passing.resource === resource && passing.forward(edit);
const eachRow = (fields) => (rows) => rows.map((row) => ({ ...row, ...fields }));
const listsQueues = (snapshot) => queueIn(snapshot, "waiting").name;

/** Matches a fix that ends in this command. */
const running = (command: string) => ({ asymmetricMatch: (fix: string) => fix.endsWith(`run: ${command}`) });

export function awkwardReplies(site: Site) {
  /** An engine in which "waiting" has an open alert. */
  async function alerting(context) {
    const engine = engineFor(DEPTH_ONLY);
    const snapshot = await pollerFor(context, site.broker.managementUrl).until(listsQueues);
    context.expect(engine.alertsAfter(snapshot)).toEqual(["depth waiting"]);
    return engine;
  }

  test("a running queue without counts is unknown, not empty, and its alert stays open", async (context) => {
    const noCounts = eachRow({ messages: undefined, messages_ready: undefined, messages_unacknowledged: undefined });
    const snapshot = await (await site.behindGateway(context, edited("queues", noCounts))).until(listsQueues);
    context.expect(queueIn(snapshot, "waiting")).toMatchObject({ state: "running", ready: null, unacked: null });
    context.expect((await alerting(context)).alertsAfter(snapshot)).toEqual(["depth waiting"]);
  });

  test("ready messages with no counter at all are still found not to be consumed", async (context) => {
    const { gateway, until } = await site.behindGateway(
      context,
      edited("queues", eachRow({ messages_ready: 0, message_stats: undefined })),
    );
    const engine = engineFor();
    engine.alertsAfter(await until(listsQueues));
    gateway.intercept = edited("queues", eachRow({ message_stats: undefined }));
    const snapshot = await until(listsQueues);
    context.expect(Object.values(queueIn(snapshot, "waiting").counters)).toEqual(Array(8).fill(null));
    const alerts = [1, 2, 3].flatMap(() => engine.alertsAfter(snapshot));
    context.expect(alerts).toContain("no-consumers waiting");
  });

  test.for([[[]], [{}], [""], [null]])("%j in place of an object or a figure costs only that field", async ([odd], context) => {
    const fields = {
      channel_details: odd,
      connection_details: odd,
      message_stats: odd,
      arguments: odd,
      consumer_utilisation: odd,
      consumers: odd,
    };
    const { until } = await site.behindGateway(
      context,
      ({ resource, forward }) => /^(queues|consumers|channels)$/.test(resource) && forward(eachRow(fields)),
    );
    const snapshot = await until((each) => [each.queues, each.consumers, each.channels].map(seenIn));
    context.expect(queueIn(snapshot, "waiting")).toMatchObject({ ready: 3, consumers: null, counters: { publish: null } });
    context
      .expect(seenIn(snapshot.consumers))
      .toContainEqual(context.expect.objectContaining({ queue: "orders", prefetch: 7, channel: null }));
    context.expect(seenIn(snapshot.channels)).toContainEqual(context.expect.objectContaining({ confirms: true, confirm: null }));
  });

  test("a row that cannot be read costs that row, and is not taken as a deletion", async (context) => {
    const spoil = (rows) => [null, 7, ...rows.map((row) => (row.name === "waiting" ? { ...row, name: [] } : row))];
    const snapshot = await (await site.behindGateway(context, edited("queues", spoil))).until((each) => queueIn(each, "orders").name);
    context.expect((await alerting(context)).alertsAfter(snapshot)).toContain("depth waiting");
  });

  test("a node that does not measure its disk or sockets raises nothing", async (context) => {
    const unmeasured = eachRow({
      disk_free: "disk_free_monitoring_disabled",
      sockets_total: 0,
      fd_total: 0,
      mem_limit: "memory_monitoring_disabled",
    });
    const snapshot = await (await site.behindGateway(context, edited("nodes", unmeasured))).until(listsQueues);
    context.expect(seenIn(snapshot.nodes)).toMatchObject([{ diskFreeBytes: null, descriptorLimit: null, memoryLimitBytes: null }]);
    context.expect(engineFor(DEPTH_ONLY).alertsAfter(snapshot)).toEqual(["depth waiting"]);
  });

  test("a user who may not see nodes still has queues watched, is told what is hidden, and is not paged", async (context) => {
    const user = await site.addUser("tenant", "management", ["/"]);
    const snapshot = await pollerFor(context, site.url, user).until((each) => [each.consumers, each.topology, each.queues].map(seenIn));
    context.expect(problemIn(snapshot.nodes).kind).toBe("denied");
    context
      .expect(snapshot.blindSpots)
      .toMatchObject([{ hidesQueues: false, fix: running("rabbitmqctl set_user_tags tenant management monitoring") }]);
    context.expect(snapshot.blindSpots[0].missing).toContain("nodes");
    context.expect(engineFor(DEPTH_ONLY).alertsAfter(snapshot)).toEqual(["depth waiting"]);
  });

  test("queues hidden for want of a permission are a blind spot, which its own line mends", async (context) => {
    const { expect } = context;
    await site.broker.api("PUT", "/vhosts/%2Fmy_vhost");
    await site.broker.api("PUT", "/queues/%2Fmy_vhost/a%20name%20with%20spaces", { durable: true });
    const { until } = pollerFor(context, site.url, await site.addUser("watcher", "monitoring", []));
    const blind = await until(({ blindSpots }) => expect(blindSpots[0].fix).toContain("my_vhost"));
    const grant = (vhost: string) => `rabbitmqctl set_permissions -p ${vhost} watcher '^$' '^$' '^$'`;
    expect(blind.blindSpots[0].fix.split("run: ")[1].split(" && ").sort()).toEqual([grant("/"), grant("/my_vhost")]);
    expect(seenIn(blind.queues).rows).toEqual([]);
    expect(engineFor().alertsAfter(blind)).toContain("blind-spot test");

    await site.broker.ctl("set_permissions", "-p", "/", "watcher", "^$", "^$", "^$");
    await until(({ blindSpots }) => expect(blindSpots).toMatchObject([{ fix: running(grant("/my_vhost")), hidesQueues: true }]));
    await site.broker.ctl("set_permissions", "-p", "/my_vhost", "watcher", "^$", "^$", "^$");
    const mended = await until(({ blindSpots }) => expect(blindSpots).toEqual([]));
    expect(queueIn(mended, "a name with spaces").vhost).toBe("/my_vhost");

    await site.broker.api("DELETE", "/permissions/%2F/watcher");
    const engine = await alerting(context);
    await until((snapshot) => {
      expect.soft(engine.alertsAfter(snapshot)).toContain("depth waiting");
      expect(snapshot.blindSpots).toMatchObject([{ fix: running(grant("/")) }]);
    });
  });

  test("a user with no permission on any vhost is told so, also where no queue is known to be missing", async (context) => {
    const noQueuesYet = edited("overview", (overview) => void (overview.object_totals.queues = 0));
    const pollers = [
      await site.behindGateway(context, noQueuesYet, await site.addUser("early", "monitoring", [])),
      pollerFor(context, site.url, await site.addUser("homeless", "management", [])),
    ];
    for (const { until } of pollers) {
      const { blindSpots } = await until((snapshot) => [snapshot.queues, snapshot.topology].map(seenIn));
      context
        .expect(blindSpots[0])
        .toMatchObject({ hidesQueues: true, message: context.expect.stringContaining("no permission on any vhost") });
    }
  });

  test("an empty list from a broker that has queues is a blind spot at once, and deletes nothing", async (context) => {
    const snapshot = await (
      await site.behindGateway(
        context,
        edited("queues", () => []),
      )
    ).until(({ queues }) => seenIn(queues));
    context.expect(snapshot.blindSpots).toMatchObject([{ hidesQueues: true, fix: context.expect.stringContaining("set_permissions") }]);
    // This user does have a permission on "/", which a pasted command would replace.
    context.expect(snapshot.blindSpots[0].fix).not.toContain("run: ");
    context.expect((await (await alerting(context)).alertsAfter(snapshot)).sort()).toEqual(["blind-spot test", "depth waiting"]);
  });

  test("more queues than the limit are not asked for, and the cluster is still watched", async (context) => {
    const huge = edited("overview", (overview) => void (overview.object_totals.queues = 200_001));
    const { gateway, until } = await site.behindGateway(context, huge);
    const snapshot = await until((each) => [each.nodes, each.channels].map(seenIn));
    context.expect(snapshot.blindSpots).toMatchObject([{ hidesQueues: true, message: context.expect.stringContaining("at most 200,000") }]);
    context.expect(gateway.requests.filter(({ url }) => url.startsWith("/api/queues"))).toEqual([]);
    context.expect(engineFor().tick(snapshot).incidents[0].alerts[0].rule).toBe("blind-spot");
  });

  test("a sign-in proxy's page or redirect is named as such", async (context) => {
    const page = "<!doctype html><title>Sign in</title> token=s3cret";
    const redirect = { status: 302, headers: { location: "https://sso.example.com/login?token=s3cret" } };
    for (const [reply, said] of [
      [{ status: 200, body: page }, "HTML page"],
      [{ status: 403, body: page }, "web page"],
      [redirect, "sso.example.com"],
    ]) {
      const { gateway, until } = await site.behindGateway(context, () => reply);
      const { overview } = await until((snapshot) => context.expect(problemIn(snapshot.overview).message).toContain(said));
      context.expect(problemIn(overview)).toMatchObject({
        message: context.expect.stringContaining(gateway.url),
        fix: context.expect.stringContaining("sign-in proxy"),
      });
      context.expect(JSON.stringify(overview)).not.toContain("s3cret");
    }
  });

  test("an overview that fails by itself does not cost the queues", async (context) => {
    const { until } = await site.behindGateway(context, ({ resource }) => resource === "overview" && { status: 500 });
    context.expect((await until(listsQueues)).blindSpots).toMatchObject([{ id: "overview", hidesQueues: false }]);
  });
}
