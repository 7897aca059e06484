/** Two built workers on PostgreSQL, killed and paused in turn while the database restarts. Prints how long each hand-over took. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { pendingIds } from "@/lib/store/alerting/outbox";
import { startPostgres } from "@/tests/support/postgres";
import { seededRandom } from "@/tests/support/traffic/random";
import { startSite, until } from "@/tests/support/worker-site";

const ROUNDS = 6;
const IDLE_QUEUES = Array.from({ length: 2000 }, (_, index) => `idle.${index}`);

test("no hand-over and no restart of the database loses an alert or resolves one falsely", async (context) => {
  const random = seededRandom(10);
  const postgres = await startPostgres();
  context.onTestFinished(postgres.stop);
  const { first, db, hook, startWorker, fill, drain } = await startSite(context, postgres.url, ["lasting", "flapping", ...IDLE_QUEUES]);
  let [active, standby] = [first, await startWorker()];
  const expected = ["lasting firing"];
  const seconds = { SIGKILL: [], SIGSTOP: [], SIGTERM: [], "database down": [] };
  const messages = () => new Map(hook.accepted().map(({ headers, json }) => [headers["webhook-id"], json.alerts[0]]));
  const heard = () =>
    [...messages().values()].filter(({ labels }) => labels.queue).map(({ labels, status }) => `${labels.queue} ${status}`);

  /** Changes the queue's state, and gives the seconds until the webhook has heard. */
  async function flip() {
    const [startedAt, firing] = [performance.now(), expected.at(-1) !== "flapping firing"];
    (firing ? fill : drain)("flapping");
    expected.push(`flapping ${firing ? "firing" : "resolved"}`);
    await until(() => expect(heard()).toEqual(expected));
    return Number(((performance.now() - startedAt) / 1000).toFixed(1));
  }

  fill("lasting");
  await until(() => expect(heard()).toEqual(expected));
  for (let round = 0; round < ROUNDS; round++) {
    for (const signal of ["SIGKILL", "SIGSTOP", "SIGTERM"] as const) {
      await sleep(random.between(0, 1500));
      active.signal(signal);
      seconds[signal].push(await flip());
      if (signal === "SIGSTOP") active.signal("SIGCONT");
      else await active.restart();
      await until(() => expect(active.logs()).toMatch(/Standing by.*\n(?![^]*Watching)/));
      [active, standby] = [standby, active];
    }
    await postgres.shutDown(round % 2 ? "SIGINT" : "SIGQUIT");
    seconds["database down"].push(await flip());
    await sleep(random.between(0, 8000));
    await postgres.start();
    await until(async () => expect((await listIncidents(db, {})).total).toBe(expected.filter((one) => one.endsWith("firing")).length));
    await sleep(2000);
    await flip();
  }

  await until(async () => expect(await pendingIds(db)).toEqual([]));
  expect(heard()).toEqual(expected);
  console.log("Seconds from the fault until a new alert arrived:", seconds);
  console.log(`${messages().size} messages, and ${hook.accepted().length - messages().size} repeats with the same id.`);
});
