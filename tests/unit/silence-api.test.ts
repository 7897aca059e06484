/** The API's handlers for silences and acknowledgements on a real store, reached as `thump silence --url` reaches them. */
import { NextRequest } from "next/server";
import { afterAll, expect, test, vi } from "vitest";
import { store } from "@/app/api/store";
import * as acknowledgements from "@/app/api/v1/acknowledgements/route";
import * as oneSilence from "@/app/api/v1/silences/[id]/route";
import * as preview from "@/app/api/v1/silences/preview/route";
import * as silences from "@/app/api/v1/silences/route";
import { callApi } from "@/cli/remote";
import { acknowledgeIncident, addSilence, liftSilence, listSilences, previewOf } from "@/cli/silence-client";
import { incidentRow } from "@/lib/store/alerting/incidents";
import { alertOn, notifier } from "@/tests/support/notifier";
import { folderWith } from "@/tests/support/config";
import { startReceiver } from "@/tests/support/receiver";

const folder = folderWith();
vi.stubEnv("THUMP_DATA_DIR", folder.path);
const db = await store();

const server = await startReceiver(async ({ method, url, headers, text }) => {
  const [, collection, id] = /^\/api\/v1\/(\w+)\/?(\w*)/.exec(url)!;
  const route = collection === "acknowledgements" ? acknowledgements : id === "preview" ? preview : id ? oneSilence : silences;
  const request = new NextRequest(`http://${headers.host}${url}`, { method, headers: { host: headers.host! }, body: text || null });
  const response = await route[method](request, { params: Promise.resolve({ id }) });
  return { status: response.status, body: await response.text(), headers: { "Content-Type": "application/json" } };
});
const remote = { url: server.url };

const incident = notifier(["chat"]).open(alertOn("orders", { severity: "warning" }));
await db.insertInto("incidents").values(incidentRow(incident)).execute();

afterAll(async () => {
  await Promise.all([server.stop(), db.destroy()]);
  folder[Symbol.dispose]();
});

test("a silence is made, previewed, listed and ended", async () => {
  const silence = await addSilence(remote, { match: { queue: "ord*" }, duration: "2h", reason: "Migration", author: "on-call" });
  expect(silence.endsAt - silence.startsAt).toBe(7_200_000);
  expect((await previewOf(remote, silence)).alerts).toMatchObject({ total: 1, items: [{ incident: incident.id }] });
  expect(await listSilences(remote)).toEqual([silence]);
  await liftSilence(remote, silence.id);
  expect(await callApi(remote, "silences")).toMatchObject({ current: [], ended: [{ id: silence.id }] });
  await expect(liftSilence(remote, "other")).rejects.toThrow("no such silence");
  const unsigned = { match: { queue: "orders" }, duration: "1h", reason: "Migration" };
  await expect(callApi(remote, "silences", "POST", unsigned)).rejects.toThrow("author: is needed");
});

test("the first acknowledgement stands until the incident gets worse", async () => {
  const by = (author: string) => acknowledgeIncident(remote, { incident: incident.id, author });
  expect([(await by("first")).author, (await by("second")).author]).toEqual(["first", "first"]);
  await db.updateTable("incidents").set({ severity: "critical" }).execute();
  expect(await by("second")).toMatchObject({ author: "second", severity: "critical" });
  expect(await callApi(remote, "acknowledgements")).toMatchObject({ items: { length: 2 } });
  await db.updateTable("incidents").set({ ended_at: 1 }).execute();
  await expect(by("third")).rejects.toThrow("No such incident is open");
});
