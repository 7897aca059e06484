import { expect, onTestFinished, test, vi } from "vitest";
import { createTokens } from "@/lib/oauth/tokens";
import { startIssuer } from "@/tests/support/oauth-issuer";

async function setUp(more = {}) {
  const issuer = await startIssuer(1000);
  const startedAt = Date.now();
  const clock = vi.spyOn(Date, "now").mockReturnValue(startedAt);
  onTestFinished(() => (clock.mockRestore(), issuer.stop()));
  const tokens = createTokens({ tokenUrl: issuer.tokenUrl, clientId: "thump", clientSecret: "s3cret", ...more }, false);
  return { issuer, tokens, at: (seconds: number) => clock.mockReturnValue(startedAt + seconds * 1000) };
}

test("one token serves every caller, and is renewed while it is still good", async () => {
  const { issuer, tokens, at } = await setUp();
  const [first] = await Promise.all([tokens.get(), tokens.get(), tokens.get()]);
  at(499);
  expect(await tokens.get()).toBe(first);
  expect(issuer.issued).toEqual([first]);
  at(501);
  expect(await tokens.get()).toBe(first);
  await expect.poll(tokens.get, { timeout: 60_000 }).not.toBe(first);
  expect(issuer.issued).toHaveLength(2);
});

test("an outage of the issuer costs nothing until the token runs out", async () => {
  const { issuer, tokens, at } = await setUp();
  const [first, working] = [await tokens.get(), issuer.behaviour];
  issuer.behaviour = () => ({ status: 503 });
  at(880);
  expect(await tokens.get()).toBe(first);
  at(1000);
  await expect(tokens.get()).rejects.toMatchObject({ message: expect.stringContaining("answered 503"), isRefusal: false });
  issuer.behaviour = working;
  expect(await tokens.get()).toBe(issuer.issued[1]);
});

test("a refresh token is replaced by the one that the issuer returns", async () => {
  const { issuer, tokens } = await setUp({ refreshToken: "granted" });
  tokens.discard(await tokens.get());
  await tokens.get();
  expect(issuer.requests.map(({ json }) => `${json.grant_type} ${json.refresh_token}`)).toEqual([
    "refresh_token granted",
    "refresh_token refresh-1",
  ]);
});

test.each([
  [{ status: 400, body: { error: "invalid_scope", error_description: "AADSTS1002012: s3cret" } }, "400 with invalid_scope, AADSTS1002012"],
  [{ status: 200, body: "<html>s3cret</html>" }, "200 with no token"],
  [{ status: 200, body: { access_token: "two\nlines" } }, "200 with no token"],
  [{ status: 307, headers: { location: "/elsewhere" } }, "307 with no token"],
])("the reply %j is reported without its text", async (reply, said) => {
  const { issuer, tokens } = await setUp();
  issuer.behaviour = () => reply;
  await expect(tokens.get()).rejects.toMatchObject({ message: `the OAuth 2 issuer ${issuer.url} answered ${said}`, isRefusal: true });
  expect(issuer.requests).toHaveLength(1);
});
