/** Services, the map, what changed and each rule's verdict, on made history in which a deploy goes wrong. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { queuePath } from "@/lib/text/links";
import { type TestBrowser, type Visitor, flawsOf, settled, startBrowser } from "@/tests/support/browser";
import { policyOf } from "@/tests/support/config";
import { makeHistory } from "@/tests/support/made-history";
import { LOAD, namedClients } from "@/tests/support/services";
import { temporaryStore } from "@/tests/support/store";
import { type Thump, startThump } from "@/tests/support/thump";

const TOKEN = "0123456789abcdef0123456789abcdef";
const INVOICES = { cluster: "rabbitmq", vhost: "/", name: "invoices" };
const clients = namedClients({ invoices: "billing-worker-*", refunds: "billing-worker-*", mail: "mailer" });
const TENANTS = Array.from({ length: 500 }, (_, number) => `tenant.${number}`);

let store: Awaited<ReturnType<typeof temporaryStore>>;
let thump: Thump;
let browser: TestBrowser;

function play(broker) {
  for (const name of ["invoices.dead", ...TENANTS]) broker.declare({ name });
  const [invoices, refunds, mail] = [{ name: "invoices", deadLetterTo: "invoices.dead" }, { name: "refunds" }, { name: "mail" }].map(
    (queue) => broker.declare(queue).set(LOAD),
  );
  clients.publish("shop-api", mail);
  return (minute: number) => {
    if (minute === 8) clients.generations["billing-worker-*"] = 1;
    if (minute === 9) for (const queue of [invoices, refunds]) queue.set({ hung: 2 });
  };
}

function poller(broker) {
  const binding = (source: string, destination: string) => ({ vhost: "/", source, destination, destinationKind: "queue", routingKey: "" });
  const value = {
    exchanges: ["shop", "tenants"].map((name) => ({ vhost: "/", name, type: "topic", alternateExchange: null })),
    bindings: [...["invoices", "refunds", "mail"].map((name) => binding("shop", name)), ...TENANTS.map((name) => binding("tenants", name))],
    mirroringPolicies: [],
  };
  return async () => ({ ...clients.distort(broker.snapshot()), topology: { status: "seen", at: broker.now, source: "management", value } });
}

beforeAll(async () => {
  store = await temporaryStore();
  await makeHistory(store.db, { policy: policyOf("services: [{ name: billing-worker, team: payments }]"), minutes: 12, play, poller });
  [thump, browser] = await Promise.all([
    startThump({ web: "only", dataDir: store.env.THUMP_DATA_DIR, env: { THUMP_API_TOKENS: TOKEN } }),
    startBrowser(),
  ]);
});

afterAll(async () => {
  await Promise.all([browser?.stop(), thump?.stop()]);
  await store?.[Symbol.asyncDispose]();
});

async function open(path: string, visitor?: Visitor) {
  const visit = await browser.visit(visitor);
  await visit.page.setExtraHTTPHeaders({ Authorization: `Bearer ${TOKEN}` });
  await visit.page.goto(thump.url + path);
  await settled(visit.page);
  return { ...visit, panel: (name: string) => visit.page.locator("section", { has: visit.page.getByRole("heading", { name }) }) };
}

test.for([{}, { screen: "phone", theme: "dark" }] as Visitor[])(
  "the worst service leads to its incident, its deploy and its map: %o",
  async (visitor) => {
    const { page, panel, errors } = await open("/services", visitor);
    const rows = page.locator("[data-row]");
    expect(await rows.allInnerTexts()).toEqual(
      [/^billing-worker\s+payments/, /^mailer/, /^shop-api/].map((text) => expect.stringMatching(text)),
    );
    expect(await flawsOf(page)).toEqual([]);

    await rows.first().click();
    await page.getByText("billing-worker is stuck on 2 queues").waitFor();
    expect(await panel("Deploys and other changes").innerText()).toContain("billing-worker's 4 consumers were replaced");
    expect(await panel("Instances").getByRole("row").count()).toBe(3);
    expect(await flawsOf(page)).toEqual([]);

    await page.getByRole("main").getByRole("link", { name: "Map" }).click();
    await page.getByRole("heading", { name: "Around billing-worker" }).waitFor();
    const names = await page.getByRole("group", { name: "Map" }).locator("a .font-medium").allInnerTexts();
    expect(names.sort()).toEqual(["billing-worker", "invoices", "invoices.dead", "mail", "mailer", "refunds", "shop"]);
    expect(await flawsOf(page)).toEqual([]);
    expect(errors).toEqual([]);
  },
);

test("among 500 queues the map shows a few, and says how many more there are", async () => {
  const { page } = await open("/map?kind=exchange&name=tenants");
  const boxes = page.getByRole("group", { name: "Map" }).getByRole("link");
  expect(await boxes.count()).toBe(16);
  expect(await boxes.filter({ hasText: "tenants" }).innerText()).toContain("+485");
  await boxes.filter({ hasText: "tenant.0" }).click();
  await page.getByRole("heading", { name: "Around tenant.0" }).waitFor();
});

test("a note from CI shows, as text, on the queues of its service alone", async () => {
  const remote = ["--url", thump.url, "--token", TOKEN];
  const noted = await thump.command("note", "Deployed", "<b>v2</b>", "--service", "billing-worker", "--author", "CI", ...remote);
  expect([noted.exitCode, noted.stderr]).toEqual([0, ""]);
  expect((await thump.command("note", "v3", "--link", "javascript:alert(1)", ...remote)).stderr).toContain("--link");

  const { panel } = await open(queuePath(INVOICES));
  expect(await panel("What changed").innerText()).toMatch(/Deployed <b>v2<\/b> · noted by CI[^]*consumers were replaced/);
  const changes = await fetch(`${thump.url}/api/v1/changes?cluster=rabbitmq&vhost=/&queue=mail`, {
    headers: { Authorization: `Bearer ${TOKEN}` },
  });
  expect(await changes.json()).toEqual({ items: [] });
});

test("a queue's page says why each rule is or is not firing, and its incident's timeline has the deploy", async () => {
  const { page, panel } = await open(queuePath(INVOICES));
  const verdict = (rule: string) =>
    panel("Why each rule is or is not firing").getByRole("listitem").filter({ hasText: rule }).first().innerText();
  expect(await verdict("stuck-consumer")).toMatch(/(Critical|Warning)[^]*its consumers are stuck[^]*limit .*\(learned from /);
  expect(await verdict("no-consumers")).toMatch(/[Cc]lear[^]*it is being consumed[^]*limit 1 min \(default\)/);
  expect(await flawsOf(page)).toEqual([]);

  const { items } = await (
    await page.request.get(`${thump.url}/api/v1/incidents`, { headers: { Authorization: `Bearer ${TOKEN}` } })
  ).json();
  await page.goto(`${thump.url}/incidents/${items[0].id}`);
  await panel("Timeline").getByText("billing-worker's 4 consumers were replaced", { exact: true }).waitFor();
});
