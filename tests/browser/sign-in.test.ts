import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { reservePorts } from "@/tests/support/broker-process";
import { type TestBrowser, flawsOf, startBrowser } from "@/tests/support/browser";
import { startOpenIdProvider } from "@/tests/support/openid-provider";
import { type Thump, startThump } from "@/tests/support/thump";

const CONFIG = `
queues: [{ match: orders.*, team: checkout }]
access:
  - { group: sre, role: admin }
  - { group: checkout-*, role: responder, teams: checkout }
  - { group: staff, role: viewer }
  - { email: [Auditor@example.com, unverified@example.com], role: viewer }
`;
const WAIT = { timeout: 60_000, interval: 200 };
const CALLBACK = "/api/v1/session/oidc/callback";

const groups: Record<string, string[]> = {
  responder: ["staff", "checkout-oncall", ...Array.from({ length: 400 }, (_, index) => `a-group-of-no-interest-${index}`)],
  admin: ["sre"],
  mover: ["sre"],
};
let provider: Awaited<ReturnType<typeof startOpenIdProvider>>;
let browser: TestBrowser;
let thump: Thump;
/** Its sessions run out quickly. */
let brief: Thump;

beforeAll(async () => {
  [provider, browser] = await Promise.all([startOpenIdProvider(groups), startBrowser()]);
  const ports = await reservePorts();
  const envOn = (port: number) => ({ ...provider.env, PORT: String(port), THUMP_PUBLIC_URL: `http://127.0.0.1:${port}` });
  thump = await startThump({ web: true, config: CONFIG, env: envOn(ports.next()) });
  brief = await startThump({ web: "only", dataDir: thump.dataDir, env: { ...envOn(ports.next()), THUMP_OIDC_SESSION: "8s" } });
  return () => ports.release();
});
afterAll(() => Promise.all([thump?.stop(), brief?.stop(), browser?.stop(), provider?.stop()]));

async function atProvider(path = "/", site = thump) {
  const { page } = await browser.visit();
  await page.goto(site.url + path);
  await page.getByRole("link", { name: "Sign in with" }).click();
  return page;
}

async function signedIn(account: string, path?: string, site = thump) {
  const page = await atProvider(path, site);
  await provider.signIn(page, account);
  await page.waitForURL(({ origin }) => origin === site.url);
  return page;
}

async function userOf(page: Page, site = thump) {
  const response = await page.request.get(`${site.url}/api/v1/status`);
  return response.ok() ? (await response.json()).user : response.status();
}

/** Begins a sign-in for someone whom the provider knows, and stops with the provider's answer in hand. */
async function unusedAnswer(page: Page) {
  let url = new URL("/api/v1/session/oidc", thump.url);
  while (url.pathname !== CALLBACK) url = new URL((await page.request.get(url.href, { maxRedirects: 0 })).headers().location!, url);
  await page.context().clearCookies({ name: "thump_session" });
  return url;
}

test("says so while the provider does not answer, and works once it does", async () => {
  const page = await atProvider();
  await page.getByText("cannot reach the sign-in provider").waitFor();
  expect(await flawsOf(page)).toEqual([]);
  provider.serve(thump.url, brief.url);
  await page.getByRole("link", { name: "Sign in with" }).click();
  await provider.signIn(page, "admin");
  await page.getByText("admin, an admin").waitFor();
});

test("leads to the page that was asked for, with the role and teams of the groups", async () => {
  const page = await signedIn("responder", "/queues?search=orders");
  expect(page.url()).toBe(`${thump.url}/queues?search=orders`);
  expect(await userOf(page)).toEqual({ via: "oidc", name: "responder", role: "responder", teams: ["checkout"] });
  const data = { match: { queue: "orders.eu" }, reason: "deploy", duration: "1h", author: "someone else" };
  const silence = await (await page.request.post(`${thump.url}/api/v1/silences`, { data })).json();
  expect(silence).toMatchObject({ author: "responder", match: { team: ["checkout"] } });
});

test("never leads to another site", async () => {
  const page = await signedIn("admin", `/sign-in?next=${encodeURIComponent(`${provider.issuer}/elsewhere`)}`);
  expect(page.url()).toBe(`${thump.url}/`);
});

test("lets in an address only if the provider has verified it, and nobody whom the config leaves out", async () => {
  expect(await userOf(await signedIn("auditor"))).toMatchObject({ role: "viewer" });
  const page = await signedIn("unverified");
  await page.getByText("You have no role").waitFor();
  expect(await userOf(page)).toBe(401);
});

test("refuses a wrong state, and an answer that was meant for another browser", async () => {
  const page = await signedIn("admin");
  const answer = await unusedAnswer(page);
  const { page: other } = await browser.visit();
  await other.goto(answer.href);
  await other.getByText("not started here").waitFor();
  expect(await userOf(other)).toBe(401);

  answer.searchParams.set("state", `${answer.searchParams.get("state")}x`);
  await page.goto(answer.href);
  await page.getByText("did not confirm").waitFor();
  expect(await userOf(page)).toBe(401);
});

test("refuses a code that has been used, and logs neither it nor the secret", async () => {
  const page = await signedIn("admin");
  const answer = await unusedAnswer(page);
  const cookies = await page.context().cookies();
  await page.goto(answer.href);
  expect(await userOf(page)).toMatchObject({ role: "admin" });

  const { page: other } = await browser.visit();
  await other.context().addCookies(cookies);
  await other.goto(answer.href);
  await other.getByText("did not confirm").waitFor();
  expect(await userOf(other)).toBe(401);
  await vi.waitUntil(() => thump.logs().includes("invalid_grant"), WAIT);
  for (const secret of [answer.searchParams.get("code")!, provider.env.THUMP_OIDC_CLIENT_SECRET])
    expect(thump.logs()).not.toContain(secret);
});

test("a session that has run out is refused, and an open page renews it with the groups as they now are", async () => {
  const page = await signedIn("mover", "/silences", brief);
  await page.getByText("mover, an admin").waitFor();
  const { page: copy } = await browser.visit();
  await copy.context().addCookies(await page.context().cookies());

  groups.mover = ["staff"];
  await page.getByText("mover, a viewer").waitFor();
  expect(page.url()).toBe(`${brief.url}/silences`);
  await vi.waitUntil(async () => (await userOf(copy, brief)) === 401, WAIT);

  groups.mover = [];
  await page.getByText("You have no role").waitFor();
});

test("an open page renews its session at a provider that is slower than the page refreshes", async ({ onTestFinished }) => {
  groups.mover = ["sre"];
  const page = await signedIn("mover", "/silences", brief);
  await page.getByText("mover, an admin").waitFor();
  onTestFinished(() => void (provider.delayMs = 0));
  provider.delayMs = 5000;
  groups.mover = ["staff"];
  await page.getByText("mover, a viewer").waitFor();
  expect(page.url()).toBe(`${brief.url}/silences`);
  await page.close();
});

test("signing out ends the session, for a copy of the cookie too", async () => {
  const page = await signedIn("admin");
  const cookies = await page.context().cookies();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("link", { name: "Sign in with" }).waitFor();
  await page.context().addCookies(cookies);
  expect(await userOf(page)).toBe(401);
});

test("a change to the config holds for those who are signed in", async () => {
  const page = await signedIn("admin");
  thump.writeConfig(CONFIG.replace("role: admin", "role: viewer"));
  await page.getByText("admin, a viewer").waitFor();
  thump.writeConfig(CONFIG.replace("group: sre", "group: others"));
  await page.getByRole("link", { name: "Sign in with" }).waitFor();
});
