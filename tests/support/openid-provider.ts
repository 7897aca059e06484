/** A real OpenID provider on loopback, with its own sign-in pages. Any password will do there. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import Provider from "oidc-provider";
import type { Page } from "playwright-core";

const CLIENT = { client_id: "thump", client_secret: "a client's secret: with + and %" };

/** `groups` is by account, and may be changed while it runs. */
export async function startOpenIdProvider(groups: Record<string, string[]>) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    issuer,
    /** How long it takes over each answer to a browser that has come to sign in. */
    delayMs: 0,
    env: { THUMP_OIDC_ISSUER: issuer, THUMP_OIDC_CLIENT_ID: CLIENT.client_id, THUMP_OIDC_CLIENT_SECRET: CLIENT.client_secret },

    /** Starts answering, for the Thumps at these addresses. */
    serve(...urls: string[]) {
      const provider = new Provider(issuer, {
        clients: [{ ...CLIENT, redirect_uris: urls.map((url) => `${url}/api/v1/session/oidc/callback`) }],
        claims: { profile: ["name"], email: ["email", "email_verified"], groups: ["groups"] },
        cookies: { keys: ["for tests"] },
        findAccount: (_, sub) => ({
          accountId: sub,
          claims: () => ({ sub, name: sub, email: `${sub}@example.com`, email_verified: sub !== "unverified", groups: groups[sub] ?? [] }),
        }),
      });
      provider.use(async (context, next) => {
        if (context.path === "/auth") await sleep(this.delayMs);
        await next();
        // Its pages would otherwise fetch a font from the internet.
        if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/, "");
      });
      server.on("request", provider.callback());
    },

    /** From its sign-in page. */
    async signIn(page: Page, account: string) {
      await page.locator("[name=login]").fill(account);
      await page.locator("[name=password]").fill("any");
      await page.getByRole("button", { name: "Sign-in" }).click();
      await page.getByRole("button", { name: "Continue" }).click();
    },

    stop() {
      server.close().closeAllConnections();
    },
  };
}
