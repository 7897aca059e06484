/** A real broker whose management API takes only OAuth 2 tokens. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "amqplib";
import { afterAll, beforeAll, describe, test } from "vitest";
import { type Broker, startBroker } from "@/tests/support/broker";
import { pollerFor, problemIn, queueIn, seenIn } from "@/tests/support/broker-polls";
import { startIssuer } from "@/tests/support/oauth-issuer";
import { startThump } from "@/tests/support/thump";

const LIFE_SECONDS = 20;
const SCOPES = { tag: "rabbitmq.tag:monitoring", vhosts: "rabbitmq.read:*/no-such-queue" };

const folder = mkdtempSync("/tmp/thump-oauth-");
let issuer: Awaited<ReturnType<typeof startIssuer>>, broker: Broker, url: string;

beforeAll(async () => {
  issuer = await startIssuer(LIFE_SECONDS);
  writeFileSync(join(folder, "key.pem"), issuer.publicKey);
  broker = await startBroker({
    plugins: ["rabbitmq_auth_backend_oauth2"],
    config: {
      collect_statistics_interval: 1000,
      "auth_backends.1": "rabbit_auth_backend_oauth2",
      "auth_backends.2": "internal",
      "auth_oauth2.resource_server_id": "rabbitmq",
      "auth_oauth2.signing_keys.test": join(folder, "key.pem"),
      "management.disable_basic_auth": true,
    },
  });
  url = `http://127.0.0.1:${broker.ports.management}`;
  const amqp = await connect(broker.amqpUrl);
  await (await amqp.createChannel()).assertQueue("orders");
  await amqp.close();
});

afterAll(async () => {
  await Promise.all([broker?.stop(), issuer?.stop()]);
  rmSync(folder, { recursive: true });
});

const client = (clientId: string, more = {}) => ({
  oauth: { tokenUrl: issuer.tokenUrl, clientId, clientSecret: "s3cret", scope: Object.values(SCOPES).join(" "), ...more },
});

describe.concurrent("a broker that takes only OAuth 2", () => {
  test("is watched with the scopes that the docs give, across the end of a token", async (context) => {
    const { until, poll } = pollerFor(context, url, client("watcher"));
    const snapshot = await until((each) => [queueIn(each, "orders").name, seenIn(each.nodes), seenIn(each.overview).user!.name]);
    context.expect(snapshot.blindSpots).toEqual([]);
    const [firstTokenEndsAt, denials] = [Date.now() + (LIFE_SECONDS + 1) * 1000, []];
    await until(async (each) => {
      denials.push(...Object.values(each).filter((part) => part.problem?.kind === "denied"));
      context.expect(Date.now()).toBeGreaterThan(firstTokenEndsAt);
      seenIn(each.queues);
    });
    context.expect(denials).toEqual([]);
    context.expect(JSON.stringify(await poll())).not.toMatch(/s3cret|eyJ/);
  });

  test.for([
    ["a password", null, /takes no passwords, only OAuth 2 tokens\. .*oauth/],
    ["a wrong secret", { clientSecret: "s3cret-typo" }, /answered 401 with invalid_client\. Check .*client_secret/],
    ["another audience", { audience: "other" }, /refused the OAuth 2 token .*resource_server_id/],
    ["no tag", { scope: SCOPES.vhosts }, /lacks the monitoring tag\. .* scope rabbitmq\.tag:monitoring/],
  ] as const)("says what is wrong with %s", async ([, change, said], context) => {
    const { until } = pollerFor(context, url, change ? client("faulty", change) : {});
    const { message, fix } = problemIn((await until(({ overview }) => context.expect(problemIn(overview).kind).toBe("denied"))).overview);
    context.expect(`${message} ${fix}`).toMatch(said);
    context.expect(message + fix).not.toMatch(/s3cret|eyJ/);
  });

  test("names the scope that shows its vhosts", async (context) => {
    const { until } = pollerFor(context, url, client("blind", { scope: SCOPES.tag }));
    await until(({ blindSpots }) => context.expect(blindSpots).toMatchObject([{ fix: context.expect.stringContaining(SCOPES.vhosts) }]));
  });

  test("is reached from thump.yaml", async ({ expect, onTestFinished }) => {
    const oauth = `{ token_url: "${issuer.tokenUrl}", client_id: thump, client_secret: "\${SECRET}", scope: ${JSON.stringify(Object.values(SCOPES))} }`;
    const thump = await startThump({ config: `clusters: [{ url: "${url}", oauth: ${oauth} }]`, env: { SECRET: "s3cret" } });
    onTestFinished(thump.stop);
    await expect.poll(thump.logs, { timeout: 100_000 }).toContain("Connected to RabbitMQ");
    expect(thump.logs()).not.toMatch(/s3cret|eyJ/);
  });
});
