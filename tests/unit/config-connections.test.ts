import { expect, test } from "vitest";
import { loadPolicy } from "@/lib/config/load";
import { folderWith } from "@/tests/support/config";
import { load, vocabulary } from "@/tests/support/config-loading";

const OAUTH = '{ token_url: "${TOKEN_URL}", client_id: 12345, client_secret: "${SECRET}", scope: [a, b] }';
const ENV = { TOKEN_URL: "https://login.example.com/token", SECRET: "s3cret\n" };

test("the default address is marked as such, and no other", () => {
  const isDefault = (text: string, env = {}) => Boolean(load(text, env).clusters[0].isDefaultUrl);
  expect([isDefault(""), isDefault("clusters: [{ username: thump }]", { RABBITMQ_URL: " " })]).toEqual([true, true]);
  expect([isDefault("", { RABBITMQ_URL: "rabbit" }), isDefault("clusters: [{ url: rabbit }]")]).toEqual([false, false]);
});

test("a cluster's OAuth 2 client is read, and stays out of the policy", () => {
  const { clusters, policy } = load(`clusters: [{ oauth: ${OAUTH} }]`, ENV);
  expect(clusters[0].oauth).toEqual({ tokenUrl: ENV.TOKEN_URL, clientId: "12345", clientSecret: "s3cret", scope: "a b" });
  expect(JSON.stringify(policy)).not.toContain("s3cret");
});

test("the policy can be read without the OAuth 2 variables, as in CI", () => {
  using folder = folderWith({ "thump.yaml": `clusters: [{ name: prod, oauth: ${OAUTH} }]` });
  expect(loadPolicy({ file: folder.at("thump.yaml"), env: {}, vocabulary }).clusters).toMatchObject([{ name: "prod" }]);
});

test.each([
  [`clusters: [{ password: x, oauth: ${OAUTH} }]`, ENV, "cannot go with username, password"],
  [`clusters: [{ oauth: ${OAUTH} }]`, { ...ENV, TOKEN_URL: "login.example.com" }, "must be a URL"],
  [`receivers: [{ name: mail, email: { host: smtp, from: a@b.c, to: a@b.c, oauth: ${OAUTH} } }]`, ENV, "needs a username"],
])("%s is refused with the cause", (text, env, said) => {
  expect(load(text, env)).toEqual([expect.stringContaining(said)]);
});
