import { once } from "node:events";
import { createServer } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { test, vi } from "vitest";
import { startGateway } from "@/tests/support/broker-gateway";
import { pollerFor, problemIn, queueIn, seenIn } from "@/tests/support/broker-polls";
import type { Site } from "./site";

export function connecting(site: Site) {
  const seesQueues = (snapshot) => queueIn(snapshot, "orders").name;
  const problemOf = async (context, url: string, more = {}) => {
    const notSlow = ({ overview }) => context.expect(problemIn(overview).kind).not.toBe("timeout");
    return problemIn((await pollerFor(context, url, more).until(notSlow)).overview);
  };

  test("a URL works as it is pasted, with odd characters in the password and under a prefix", async (context) => {
    const { password } = await site.addUser("odd", "monitoring", ["/"], "p@ss/w#r?d: 100%é");
    const gateway = await startGateway(site.broker, undefined, "/rabbit");
    context.onTestFinished(gateway.stop);
    const host = site.url.slice("http://".length);
    const urls = [`odd:${password}@${host}/#/queues`, `http://odd:${encodeURIComponent(password)}@${host}/api/`, `${gateway.url}/`];
    for (const url of urls) context.expect(seesQueues(await pollerFor(context, url).until(seesQueues))).toBe("orders");
  });

  test("a wrong password, tag, port or scheme gets a line that names it, and no secret", async (context) => {
    const { expect } = context;
    const untagged = await site.addUser("untagged", "", ["/"]);
    const problems = [
      await problemOf(context, site.url, { username: "guest", password: "s3cret-typo" }),
      await problemOf(context, site.url, untagged),
      await problemOf(context, `http://guest:s3cret@127.0.0.1:${site.broker.ports.amqp}`),
      await problemOf(context, `amqp://guest:s3cret@127.0.0.1:${site.broker.ports.amqp}/vhost`),
      await problemOf(context, site.url.replace("http", "https")),
      await problemOf(context, `http://127.0.0.1:${site.tlsPort}`),
      await problemOf(context, site.closedUrl),
      await problemOf(context, site.broker.metricsUrl),
    ];
    expect(problems.map(({ kind, message, fix }) => `${kind}: ${message} ${fix}`)).toEqual([
      expect.stringContaining(`denied: ${site.url} refused the password of the user "guest".`),
      expect.stringMatching(/^denied: .* Add the tag monitoring in the management UI.* repeat the tags that/),
      expect.stringMatching(new RegExp(`^not-the-api: .*:${site.broker.ports.amqp} answered in AMQP.*15672`)),
      expect.stringMatching(/^not-the-api: .*amqp:\/\/.* Use http:\/\/user:password@127.0.0.1:15672/),
      expect.stringMatching(/^tls: .* does not speak TLS/),
      expect.stringMatching(/^tls: .* https:\/\/\.$/),
      expect.stringContaining(`unreachable: ${site.closedUrl} refused the connection.`),
      expect.stringMatching(/^not-the-api: .* answered 404/),
    ]);
    expect(JSON.stringify(problems)).not.toMatch(/s3cret|\\n/);
  });

  test("where nobody gave an address, the problem names RABBITMQ_URL", async (context) => {
    const { message, fix } = await problemOf(context, site.closedUrl, { isDefaultUrl: true });
    context.expect(message).toBe(`RABBITMQ_URL is not set, so Thump tried this machine: ${site.closedUrl} refused the connection.`);
    context.expect(fix).toMatch(/^Set RABBITMQ_URL to/);
  });

  const fullTls = () => {
    const { read } = site.certificates;
    return { ca: read("ca.pem"), cert: read("client.pem"), key: read("client.key"), serverName: "rabbit.test" };
  };

  test("TLS works with a private authority and a client certificate, and says which is missing", async (context) => {
    const url = `https://127.0.0.1:${site.tlsPort}`;
    await pollerFor(context, url, { tls: fullTls() }).until(seesQueues);
    await pollerFor(context, url, { tls: { ...fullTls(), ca: undefined, verify: false } }).until(seesQueues);
    const fixWith = async (change) => (await problemOf(context, url, { tls: { ...fullTls(), ...change } })).fix;
    context.expect(await fixWith({ ca: undefined })).toContain("tls.ca_file");
    context.expect(await fixWith({ serverName: undefined })).toContain("tls.server_name");
    context.expect(await fixWith({ cert: undefined, key: undefined })).toContain("client certificate");
    context.expect(await fixWith({ key: "not a key" })).toContain("PEM");
  });

  test("a proxy carries HTTP and tunnels TLS, with a password of its own", async (context) => {
    const allowed = (request) => request.headers["proxy-authorization"] === `Basic ${btoa("me:p@ss")}`;
    const forwarder = await startGateway(site.broker, ({ request }) => !allowed(request) && { status: 407 });
    const tunnel = createServer().on("connect", (request, socket) => {
      if (!allowed(request)) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket
        .on("error", () => {})
        .pipe(connect(site.tlsPort, "127.0.0.1").on("error", () => socket.destroy()))
        .pipe(socket);
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    context.onTestFinished(() => forwarder.stop().then(() => void tunnel.close()));
    const [plain, secure] = [forwarder.url, `http://127.0.0.1:${(tunnel.address() as AddressInfo).port}`];
    const signedIn = (proxy: string) => proxy.replace("//", "//me:p@ss@");
    // Only the proxy can get an answer from these addresses.
    const [url, secureUrl] = [site.closedUrl, site.closedUrl.replace("http", "https")];
    await pollerFor(context, url, { proxy: signedIn(plain) }).until(seesQueues);
    await pollerFor(context, secureUrl, { proxy: signedIn(secure), tls: fullTls() }).until(seesQueues);
    context.expect((await problemOf(context, url, { proxy: plain })).message).toContain(`The proxy ${plain} asks for a sign-in`);
    context.expect((await problemOf(context, secureUrl, { proxy: secure })).message).toContain(`The proxy ${secure} asks for a sign-in`);
  });

  test("another address takes over from one that is closed, and from one that hangs", async (context) => {
    const { gateway } = await site.behindGateway(context);
    const { until } = pollerFor(context, "", { urls: [site.closedUrl, "not a url", gateway.url] });
    context.expect(seenIn((await until(seesQueues)).overview).managementUrl).toBe(gateway.url);

    const second = pollerFor(context, "", { urls: [gateway.url, site.url] });
    await second.until(seesQueues);
    gateway.intercept = () => "hang";
    context.expect(seenIn((await second.until(seesQueues)).overview).managementUrl).toBe(site.url);
  });

  test("a broker that hangs is sent each request once, and is picked up again", async (context) => {
    let release = () => {};
    const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    const { gateway, poll, until } = await site.behindGateway(context);
    await until(seesQueues);
    await vi.waitUntil(() => gateway.requests.every(({ reply }) => reply), 60_000);
    gateway.intercept = () => released;
    const before = gateway.requests.length;
    await until(({ queues }) => context.expect(problemIn(queues).kind).toBe("timeout"));
    await poll();
    await poll();
    const sent = gateway.requests.slice(before).map(({ url }) => url.replace(/\?.*/, ""));
    context.expect(sent).toContain("/api/overview");
    context.expect(sent).toEqual([...new Set(sent)]);
    release();
    await until(seesQueues);
  });

  test("only GETs are sent, and lists are asked for past the broker's cache", async (context) => {
    const { gateway, until } = await site.behindGateway(context);
    await until((snapshot) => [snapshot.topology, snapshot.links, snapshot.channels].map(seenIn));
    context.expect(gateway.requests.length).toBeGreaterThan(10);
    context.expect(new Set(gateway.requests.map(({ method, text }) => method + text))).toEqual(new Set(["GET"]));
    const cached = gateway.requests.filter(({ url }) => /^\/api\/(queues|channels|connections)\?/.test(url));
    for (const { url } of cached) context.expect(url).toMatch(/_age=\d+&\w+_incr=\d+/);
  });
}
