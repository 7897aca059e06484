import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSqlite } from "@/lib/store/database";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { pendingIds } from "@/lib/store/alerting/outbox";
import { PASSWORD, newSchema } from "@/tests/support/postgres";
import { startSite, until } from "@/tests/support/worker-site";

const refusal = (text: string) => ({ exitCode: 2, stderr: expect.stringContaining(text) });

test("a store moves from SQLite to PostgreSQL in mid-incident, serves the API and the commands there, and is backed up from both", async (context) => {
  const { first, db, startWorker, hears, fill, drain } = await startSite(context, undefined, ["orders"]);
  fill("orders");
  await hears("orders", "firing");
  await until(async () => expect(await pendingIds(db)).toEqual([]));
  const [{ id }] = (await listIncidents(db, {})).items;
  async function expectBackup(thump) {
    expect(await thump.command("backup", "copy.db")).toMatchObject({ exitCode: 0 });
    expect(readdirSync(thump.folder).filter((name) => name.startsWith("copy"))).toEqual(["copy.db"]);
    const copy = await openSqlite(join(thump.folder, "copy.db"));
    expect((await listIncidents(copy, {}).finally(() => copy.destroy())).items).toMatchObject([{ id }]);
  }
  await expectBackup(first);
  expect(await first.command("backup", "copy.db")).toMatchObject(refusal("exists already"));
  expect(await first.command("migrate")).toMatchObject(refusal("Set DATABASE_URL"));

  const env = { DATABASE_URL: await newSchema(process.env.TEST_DATABASE_URL!) };
  const web = await startWorker({ web: "only", env, dataDir: first.dataDir });
  writeFileSync(join(web.folder, "other.db"), "");
  expect(await web.command("backup", "copy.db")).toMatchObject(refusal("No worker has run"));
  expect(await web.command("migrate", "other.db")).toMatchObject(refusal("has no store at"));
  expect(await web.command("migrate")).toMatchObject(refusal("A worker is running"));
  await first.kill("SIGTERM");
  expect(await web.command("migrate")).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^Copied \d+ rows/) });
  expect(await web.command("migrate")).toMatchObject(refusal("is not empty"));

  const worker = await startWorker({ env });
  await expectBackup(worker);
  const queue = "cluster=prod&vhost=%2F&name=orders";
  const paths = [
    "status",
    "queues?search=ORD",
    "queues/facets",
    "incidents",
    `incidents/${id}`,
    "silences",
    "audit",
    "export",
    "cluster?name=prod",
  ];
  for (const path of [...paths, ...["queue", "queue/series", "queue/flow"].map((page) => `${page}?${queue}`)]) {
    const response = await fetch(`${web.url}/api/v1/${path}`);
    expect([path, response.status, (await response.text()).includes(PASSWORD)]).toEqual([path, 200, false]);
  }
  for (const path of ["healthz", "readyz", "metrics"]) expect([path, (await fetch(`${web.url}/${path}`)).status]).toEqual([path, 200]);
  for (const words of [["status"], ["audit"], ["explain", "orders"], ["replay"], ["silence", "ack", id]]) {
    const { stdout, stderr } = await worker.command(...words);
    expect([words, stdout.length > 0, stderr]).toEqual([words, true, ""]);
  }
  drain("orders");
  await hears("orders", "firing", "resolved");
  expect((await listIncidents(await worker.db(), {})).items).toMatchObject([{ id, ended: { how: "recovered" } }]);
});
