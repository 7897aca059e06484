/** A real Alertmanager and a real SMTP server. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { send } from "@/alerts/delivery/send";
import { email } from "@/alerts/receivers/email";
import type { Config } from "@/lib/config/config";
import { alertOn, createNotifier } from "@/tests/support/notifier";
import { makeCertificates } from "@/tests/support/broker-certificates";
import { reservePorts } from "@/tests/support/broker-process";
import { folderWith } from "@/tests/support/config";
import { startIssuer } from "@/tests/support/oauth-issuer";
import { lacks, requireProgram } from "@/tests/support/programs";
import { startReceiver } from "@/tests/support/receiver";
import { configWith } from "@/tests/support/receiver-setup";
import { startThump } from "@/tests/support/thump";

const NAMES = ["<!channel> @here *x* & <http://a|b>", "队".repeat(85)];
const PATIENCE = { timeout: 60_000 };

function timeline(config: Config) {
  const it = createNotifier(config.policy, Date.now() - 60_000);
  const deliver = () => Promise.all(it.run().map((message) => send(config.receivers[0]!, message, config.publicUrl!)));
  return { it, deliver };
}

test.skipIf(lacks("alertmanager"))(
  "Alertmanager takes every alert, follows a rise and an end, and passes on what the webhook would",
  async () => {
    const [ports, forwarded, own] = await Promise.all([reservePorts(), startReceiver(), startReceiver()]);
    const [address, deadPeer] = [ports.next(), ports.next()].map((port) => `127.0.0.1:${port}`);
    const route = { receiver: "out", group_wait: "0s", group_interval: "1s", group_by: ["severity"] };
    using folder = folderWith({
      "am.yml": JSON.stringify({ route, receivers: [{ name: "out", webhook_configs: [{ url: forwarded.url }] }] }),
    });
    const flags = [
      `--config.file=${folder.at("am.yml")}`,
      `--storage.path=${folder.path}`,
      `--web.listen-address=${address}`,
      "--cluster.listen-address=",
    ];
    const child = spawn(requireProgram("alertmanager"), flags, { stdio: "ignore" });
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await Promise.all([forwarded.stop(), own.stop()]);
      ports.release();
    });
    const active = async () => (await (await fetch(`http://${address}/api/v2/alerts`)).json()) as { labels: Record<string, string> }[];
    await expect.poll(active, PATIENCE).toEqual([]);

    const { it, deliver } = timeline(configWith({ am: { alertmanager: { url: [`http://${deadPeer}`, `http://${address}/`] } } }));
    const incidents = NAMES.map((name) => it.open(alertOn(name, { severity: "warning" })));
    expect(await deliver()).toEqual([{ thread: undefined }]);
    expect((await active()).map(({ labels }) => labels.queue).sort()).toEqual(NAMES);

    await expect.poll(() => forwarded.requests.length, PATIENCE).toBeGreaterThan(0);
    const hook = timeline(configWith({ hook: { webhook: { url: own.url } } }));
    hook.it.open(alertOn("orders"));
    await hook.deliver();
    const [ours, theirs] = [own, forwarded].map(({ requests }) => requests[0]!.json);
    expect(Object.keys(ours.alerts[0]).sort()).toEqual(Object.keys(theirs.alerts[0]).sort());
    expect(Object.keys(theirs)).toEqual(expect.arrayContaining(Object.keys(ours)));

    it.worsen(incidents[0]!);
    it.end(incidents[1]!);
    await deliver();
    expect((await active()).map(({ labels }) => [labels.queue, labels.severity])).toEqual([[NAMES[0], "critical"]]);

    const storm = it.open(alertOn("rabbit@a", { kind: "node" }), ...Array.from({ length: 1000 }, (_, index) => alertOn(`q${index}`)));
    await deliver();
    expect(await active()).toHaveLength(1002);
    it.end(storm);
    it.end(incidents[0]!);
    await deliver();
    expect(await active()).toEqual([]);
  },
);

async function mailServer(settings: object = {}, options: object = {}) {
  const mails = [];
  const refuse = (responseCode: number) => Object.assign(new Error("no, says the server to s3cret"), { responseCode });
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    logger: false,
    onAuth: ({ username, password }, _, done) => (password === "s3cret" ? done(null, { user: username }) : done(refuse(535))),
    onRcptTo: ({ address }, _, done) => done(address.startsWith("gone") ? refuse(550) : address.startsWith("busy") ? refuse(451) : null),
    onData: (stream, _, done) => void simpleParser(stream).then((mail) => (mails.push(mail), done())),
    ...options,
  }).on("error", () => undefined);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise<void>((done) => server.close(done)));
  const { port } = server.server.address() as AddressInfo;
  const given = {
    host: "127.0.0.1",
    port,
    username: "thump",
    password: "s3cret",
    from: "Thump <thump@example.com>",
    to: "ops@example.com",
    ...settings,
  };
  return { mails, given, ...timeline(configWith({ mail: { email: given } })) };
}

test.each([...NAMES, "a\r\nBcc: other@example.com"])(
  "an SMTP server takes an alert and its recovery as plain text, in one thread: %#",
  async (name) => {
    const { it, deliver, mails } = await mailServer();
    const incident = it.open(alertOn(name));
    await deliver();
    it.end(incident);
    await deliver();
    const shown = name.replace("\r\n", " ");
    expect(mails.map(({ subject }) => subject)).toEqual(
      ["Critical", "Recovered"].map((status) => `[Thump] ${status}: ${shown} is in trouble`),
    );
    expect(mails[0]).toMatchObject({
      html: false,
      references: mails[1].references,
      text: expect.stringContaining("Oldest: 20 s (threshold 2 min)"),
    });
    expect(mails[0].text).toContain("Silence: https://thump.example.com/silences/new?");
    expect(mails[0].bcc).toBeUndefined();
  },
);

test.each([
  [{ password: "wrong" }, {}, { message: "answered 535 to the sign-in", fault: "settings" }, 0],
  [{ to: "gone@example.com" }, {}, { fault: "settings" }, 0],
  [{ to: "busy@example.com" }, {}, { fault: "passing" }, 0],
  [{ to: ["ops@example.com", "gone@example.com"] }, {}, { message: "refused 1 recipient: gone@example.com", fault: "message" }, 1],
  [{ tls: "starttls" }, { disabledCommands: ["STARTTLS"] }, { message: expect.stringContaining("could not start TLS") }, 0],
  [{ tls: "starttls" }, {}, { message: expect.stringContaining("certificate") }, 0],
  [{ tls: "implicit" }, { secure: true }, { message: expect.stringContaining("certificate") }, 0],
])("mail with %j to a server with %j fails with %j", async (settings, options, error, delivered) => {
  const { it, deliver, mails } = await mailServer(settings, options);
  it.open(alertOn("orders"));
  expect(await deliver()).toMatchObject([{ error }]);
  expect(mails).toHaveLength(delivered);
});

/** A mail server that takes only the issuer's newest token. */
async function oauthMailServer(keys: object = {}, settings: object = {}, options: object = {}) {
  const issuer = await startIssuer();
  onTestFinished(issuer.stop);
  const onAuth = ({ username, accessToken }, _, done) =>
    username === "thump" && accessToken === issuer.issued.at(-1) ? done(null, { user: username }) : done(null, { data: { status: "401" } });
  const oauth = { token_url: issuer.tokenUrl, client_id: "thump", client_secret: "s3cret", ...keys };
  return { issuer, ...(await mailServer({ password: undefined, oauth, ...settings }, { authMethods: ["XOAUTH2"], onAuth, ...options })) };
}

test("mail signs in by OAuth 2, keeps its token, and replaces one that is refused", async () => {
  const { it, deliver, mails, issuer } = await oauthMailServer({ scope: "https://outlook.office365.com/.default" });
  const incident = it.open(alertOn("orders"));
  await deliver();
  it.end(incident);
  await deliver();
  expect(mails).toHaveLength(2);
  expect(issuer.requests).toMatchObject([{ json: { grant_type: "client_credentials", scope: "https://outlook.office365.com/.default" } }]);

  issuer.issued.push("a token that Thump does not have");
  const next = it.open(alertOn("invoices"));
  expect(await deliver()).toMatchObject([{ error: { message: "answered 535 to the sign-in" } }]);
  it.end(next);
  await deliver();
  expect(mails).toHaveLength(3);
});

test("a wrong client secret is named as the issuer's refusal", async () => {
  const { it, deliver, issuer } = await oauthMailServer({ client_secret: "s3cret-typo" });
  it.open(alertOn("orders"));
  const message = `the OAuth 2 issuer ${issuer.url} answered 401 with invalid_client`;
  expect(await deliver()).toMatchObject([{ error: { message, fault: "settings" } }]);
});

test("the command sends mail over STARTTLS and implicit TLS, by password and by OAuth 2, to a private authority's server", async () => {
  const certificates = makeCertificates();
  onTestFinished(certificates.remove);
  const secured = { key: certificates.read("server.key"), cert: certificates.read("server.pem"), allowInsecureAuth: false };
  const servers = [];
  for (const tls of ["starttls", "implicit"]) {
    const both = [
      { host: "localhost", tls },
      { ...secured, secure: tls === "implicit" },
    ];
    servers.push(await mailServer(...both), await oauthMailServer({}, ...both));
  }
  const config = JSON.stringify({ receivers: servers.map(({ given }, index) => ({ name: `mail${index}`, email: given })) });
  const thump = await startThump({ config, env: { NODE_EXTRA_CA_CERTS: certificates.path("ca.pem") } });
  onTestFinished(thump.stop);
  expect(await thump.command("notify-test")).toMatchObject({ exitCode: 0 });
  for (const { mails } of servers) expect(mails).toContainEqual(expect.objectContaining({ subject: expect.stringMatching(/test/i) }));
});

test("a mail server that never greets is hung up on at the deadline", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const config = configWith({ mail: { email: { host: "127.0.0.1", port, from: "a@example.com", to: "b@example.com" } } });
  const it = createNotifier(config.policy);
  it.open(alertOn("orders"));
  const deadline = new AbortController();
  const sending = email.send(it.run()[0]!, config.receivers[0]!.settings as never, {
    publicUrl: "",
    signal: deadline.signal,
    thread: null,
  });
  const [socket] = await once(server, "connection");
  deadline.abort();
  await expect(sending).rejects.toThrow("no answer in time");
  await once(socket.resume(), "close");
});
