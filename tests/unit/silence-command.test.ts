/** `thump silence` and `thump notify-test`, beside the built worker. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { silenceRequest } from "@/lib/engine/notify/requests";
import { listQueues } from "@/lib/store/views/queues";
import { DEEP, startDepthApi } from "@/tests/support/depth-api";
import { OK, startReceiver } from "@/tests/support/receiver";
import { startThump } from "@/tests/support/thump";

const PATIENCE = { timeout: 90_000 };

let api, chat, hook, thump;

beforeAll(async () => {
  [api, chat, hook] = await Promise.all([startDepthApi(["orders", "mail"]), startReceiver(), startReceiver()]);
  const receivers = [
    { name: "chat", slack: { url: `${chat.url}/secret-path` } },
    { name: "hook", webhook: { url: hook.url } },
  ];
  thump = await startThump({ config: api.config({ receivers }) });
}, PATIENCE.timeout);

afterAll(() => Promise.all([thump, api, chat, hook].map((part) => part?.stop())));

const headlines = () => chat.accepted().map(({ json }) => json.text.split("\n")[0]);

test("a silence keeps a queue quiet until it is ended, and an acknowledgement is passed on", async () => {
  await expect.poll(async () => (await listQueues(await thump.db(), { limit: 1 })).total, PATIENCE).toBe(2);
  const added = await thump.command("silence", "add", "--queue", "ord*", "--for", "2h", "--reason", "Migration", "--author", "on-call");
  expect(added.stdout).toContain("It matches 1 queue and 0 firing alerts.");
  api.depths.set("orders", DEEP).set("mail", DEEP);
  await expect.poll(headlines, PATIENCE).toEqual(["Critical: mail is too deep"]);

  const [, id] = /^(\w+) +queue=ord\* +ends in 2 h +on-call +Migration$/m.exec((await thump.command("silence")).stdout)!;
  expect(await thump.command("silence", "end", id)).toMatchObject({ exitCode: 0 });
  await expect.poll(headlines, PATIENCE).toContain("Critical, no longer silenced: orders is too deep");

  await thump.command("silence", "ack", hook.requests[0].json.groupKey, "--author", "on-call");
  await expect.poll(headlines, PATIENCE).toContain("Acknowledged by on-call: mail is too deep");
});

test("notify-test says which receiver failed, and ends its test at a machine", async () => {
  chat.behaviour = () => ({ status: 404, body: "no_service" });
  const { exitCode, stdout } = await thump.command("notify-test");
  chat.behaviour = () => OK;
  expect([exitCode, stdout]).toEqual([1, "chat  slack    FAILED: answered 404 no_service\nhook  webhook  sent\n"]);
  expect(hook.requests.slice(-2).map(({ json }) => [json.commonLabels.severity, json.status])).toEqual([
    ["info", "firing"],
    ["info", "resolved"],
  ]);
});

const NOW = Date.UTC(2030, 0, 1);
const ask = (request: object) => silenceRequest(NOW).safeParse({ match: { queue: "orders" }, reason: "Migration", ...request });

test.each([{ duration: "2 hours" }, { endsAt: NOW + 7_200_000 }, { endsAt: "2030-01-01T03:00:00+01:00" }, { endsAt: "2030-01-01 02:00Z" }])(
  "a silence can end by %j",
  (request) => expect(ask(request).data).toMatchObject({ match: { queue: ["orders"] }, startsAt: NOW, endsAt: NOW + 7_200_000 }),
);

test.each([
  [{}, "either a duration or an end"],
  [{ duration: "2" }, "has no unit"],
  [{ duration: "2y" }, "within a year"],
  [{ endsAt: NOW - 1 }, "in the future"],
  [{ endsAt: NOW / 1000 + 60 }, "milliseconds"],
  [{ endsAt: "2030-01-01T03:00:00" }, "with its zone"],
  [{ duration: "1h", match: {} }, "say what to silence"],
  [{ duration: "1h", match: { rule: "no-consumer" } }, 'did you mean "no-consumers"'],
  [{ duration: "1h", reason: " " }, "is needed"],
])("a silence with %j is refused: %s", (request, message) => expect(ask(request).error?.issues[0]?.message).toContain(message));
