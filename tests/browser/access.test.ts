import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { sep } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Thump, startThump } from "@/tests/support/thump";

const PASSWORD = "correct horse";
const TOKEN = "0123456789abcdef0123456789abcdef";
/** Linux answers on all of 127.0.0.0/8, which gives a test more than one address to come from. */
const PROXY = "127.0.0.2";
const hasSpareAddresses = process.platform === "linux";

/** Every page and handler, read off the folders so that a new one cannot be forgotten. */
const ROUTES = readdirSync("app", { recursive: true, encoding: "utf8" }).flatMap((file) => {
  const parts = file.split(sep);
  const name = parts.pop();
  const path = `/${parts.join("/").replace(/\[.*?]/g, "x")}`;
  if (name === "page.tsx") return [{ method: "GET", path, page: true }];
  if (name !== "route.ts") return [];
  const methods = readFileSync(`app/${file}`, "utf8").matchAll(/export (?:const|(?:async )?function) ([A-Z]+)\b/g);
  return [...methods].map(([, method]) => ({ method: method!, path, page: false }));
});
const PROBES = ["/healthz", "/livez", "/readyz"];
/** As the kubelet sends it. */
const POD = { headers: { Host: "10.1.2.3:3000" } };
const OPEN = [
  ...PROBES.map((path) => `GET ${path}`),
  "GET /sign-in",
  "POST /api/v1/session",
  "GET /api/v1/session/oidc",
  "GET /api/v1/session/oidc/callback",
];
const GUARDED = ROUTES.filter(({ method, path }) => !OPEN.includes(`${method} ${path}`));

interface Ask {
  method?: string;
  headers?: Record<string, string>;
  body?: object | string;
  from?: string;
}

/** Through node:http, since fetch will not send a Host header of the test's choosing. */
async function ask(thump: Thump, path: string, { method = "GET", headers, body, from }: Ask = {}) {
  const sent = request(thump.url + path, { method, headers, localAddress: from }).end(
    typeof body === "object" ? JSON.stringify(body) : body,
  );
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

describe("with sign-in set up", () => {
  let thump: Thump;
  beforeAll(async () => {
    const env = { THUMP_PASSWORD: PASSWORD, THUMP_API_TOKENS: TOKEN, THUMP_USER_HEADER: "X-User", THUMP_TRUSTED_PROXIES: PROXY };
    thump = await startThump({ web: true, env });
  });
  afterAll(() => thump?.stop());

  const signIn = (password: string, more: Ask = {}) =>
    ask(thump, "/api/v1/session", { method: "POST", body: { password, name: "on call" }, ...more });
  const sessionCookie = async () => (await signIn(PASSWORD)).headers["set-cookie"]![0]!;
  const userOf = async (more: Ask) => JSON.parse((await ask(thump, "/api/v1/status", more)).text).user;

  test("signing out ends that session on the server, and no other", async () => {
    const [leaving, staying] = [await sessionCookie(), await sessionCookie()].map((cookie) => ({
      headers: { Cookie: cookie.split(";")[0] },
    }));
    expect((await ask(thump, "/api/v1/session", { method: "DELETE", ...leaving })).status).toBe(204);
    expect([(await ask(thump, "/api/v1/status", leaving)).status, (await ask(thump, "/api/v1/status", staying)).status]).toEqual([
      401, 200,
    ]);
  });

  test("every route refuses a stranger, whatever the stranger claims", async () => {
    expect(GUARDED.length).toBeGreaterThan(20);
    const claims = {
      "X-User": "admin",
      "X-Forwarded-For": PROXY,
      "X-Thump-Peer": PROXY,
      Authorization: "Bearer guess",
      Cookie: "thump_session=guess",
    };
    for (const headers of [{}, claims]) {
      for (const { method, path, page } of GUARDED) {
        const answer = await ask(thump, path, { method, headers });
        const refusal = page ? [307, `/sign-in?next=${encodeURIComponent(path)}`] : [401, undefined];
        expect([answer.status, answer.headers.location], `${method} ${path}`).toEqual(refusal);
      }
    }
  });

  test("only sign-in and the probes are open, the probes under any host name", async () => {
    expect((await ask(thump, "/sign-in")).status).toBe(200);
    for (const path of PROBES) await expect.poll(async () => (await ask(thump, path, POD)).status, { timeout: 60_000 }).toBe(200);
  });

  test("the password gives a cookie that scripts cannot read, and signing out clears it", async () => {
    const cookie = await sessionCookie();
    expect(cookie).toMatch(/HttpOnly; SameSite=lax/i);
    const headers = { Cookie: cookie.split(";")[0]! };
    expect(await userOf({ headers })).toEqual({ via: "password", name: "on call", role: "admin", teams: [] });
    expect((await ask(thump, "/api/v1/session", { method: "DELETE", headers })).headers["set-cookie"]![0]).toMatch(
      /^thump_session=;.*Max-Age=0/,
    );
    expect(thump.logs()).not.toContain(PASSWORD);
  });

  test("a token lets a script in", async () => {
    expect(await userOf({ headers: { Authorization: `Bearer ${TOKEN}` } })).toEqual({ via: "token", name: null, role: "admin", teams: [] });
    const metrics = await ask(thump, "/metrics", { headers: { ...POD.headers, Authorization: `Bearer ${TOKEN}` } });
    expect([metrics.headers["content-type"], metrics.text]).toEqual([
      expect.stringContaining("version=0.0.4"),
      expect.stringContaining("\nthump_worker_up "),
    ]);
  });

  test.runIf(hasSpareAddresses)("the user header counts only from the proxy", async () => {
    expect(await userOf({ headers: { "X-User": "on call" }, from: PROXY })).toEqual({
      via: "proxy",
      name: "on call",
      role: "admin",
      teams: [],
    });
    expect((await ask(thump, "/api/v1/status", { from: PROXY })).status).toBe(401);
  });

  test("every write refuses another site's origin, though the user is signed in", async () => {
    const headers = { Cookie: (await sessionCookie()).split(";")[0]!, Origin: "https://elsewhere.example" };
    const writes = ROUTES.filter(({ method }) => method !== "GET");
    expect(writes.length).toBeGreaterThan(3);
    for (const { method, path } of writes) expect((await ask(thump, path, { method, headers })).status, `${method} ${path}`).toBe(403);
  });

  test("every page sends a content security policy, with a fresh nonce on its own scripts", async () => {
    const pages = ROUTES.filter(({ page }) => page);
    const nonces = new Set();
    for (const { path } of pages) {
      const { headers, text } = await ask(thump, path, { headers: { Authorization: `Bearer ${TOKEN}` } });
      const nonce = /script-src 'self' 'nonce-([^']+)';/.exec(String(headers["content-security-policy"]))?.[1];
      expect(text, path).toContain(`<script nonce="${nonce}"`);
      nonces.add(nonce);
    }
    expect(nonces.size).toBe(pages.length);
  });

  test.runIf(hasSpareAddresses)("ten wrong passwords shut one address out, and no other", async () => {
    const guesses = await Promise.all(
      Array.from({ length: 15 }, (_, n) => signIn("guess", { from: "127.0.0.3", headers: { "X-Forwarded-For": `10.0.0.${n}` } })),
    );
    expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
    expect(await signIn(PASSWORD, { from: "127.0.0.3" })).toMatchObject({
      status: 429,
      text: expect.stringContaining("Try again in"),
    });
    expect((await signIn(PASSWORD)).status).toBe(204);
  });
});

describe("with no sign-in", () => {
  let thump: Thump;
  beforeAll(async () => {
    thump = await startThump({ web: "only", env: { THUMP_PUBLIC_URL: "https://thump.example" } });
  });
  afterAll(() => thump?.stop());

  test("every route refuses a foreign host name", async () => {
    for (const { method, path } of GUARDED) {
      expect((await ask(thump, path, { method, headers: { Host: "rebound.example" } })).status, `${method} ${path}`).toBe(403);
    }
    for (const Host of ["localhost:3000", "[::1]:3000", "thump.example"])
      expect((await ask(thump, "/api/v1/queues", { headers: { Host } })).status).toBe(200);
  });

  test("with no worker it is live and ready, but not healthy", async () => {
    expect(await Promise.all(PROBES.map(async (path) => (await ask(thump, path, POD)).status))).toEqual([503, 200, 200]);
  });

  test("empty parameters count as left out", async () => {
    expect(JSON.parse((await ask(thump, "/api/v1/queues?limit=&offset=&search=")).text)).toEqual({ total: 0, items: [] });
  });

  test.each([
    ["/api/v1/queues?limit=-1", 400, "limit"],
    ["/api/v1/queues?offset=1e30", 400, "offset"],
    ["/api/v1/queues?sort=colour", 400, "sort"],
    ["/api/v1/incidents?queue=orders", 400, "cluster, vhost and queue"],
    ["/api/v1/incidents?from=yesterday", 400, "from: must be milliseconds"],
    ["/api/v1/incidents/none", 404, "no such incident"],
    ["/api/v1/queue?cluster=a&vhost=b&name=__proto__", 404, "no queue called __proto__"],
    ["/api/v1/queue/series?cluster=a&vhost=b&name=c&range=15", 400, "range"],
    ["/api/v1/queue/series?cluster=a&vhost=b&name=c&from=2000&to=1000", 400, "before it ends"],
  ])("%s says what is wrong", async (path, status, words) => {
    expect(await ask(thump, path)).toMatchObject({ status, text: expect.stringContaining(words) });
  });

  test("a body that is not JSON, or too long, is refused", async () => {
    expect((await ask(thump, "/api/v1/silences", { method: "POST", body: "{" })).status).toBe(400);
    expect((await ask(thump, "/api/v1/silences", { method: "POST", body: { reason: "x".repeat(300_000) } })).status).toBe(413);
  });
});
