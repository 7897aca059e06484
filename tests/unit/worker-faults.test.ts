import { execFileSync } from "node:child_process";
import { Worker } from "node:worker_threads";
import { describe, expect, test } from "vitest";
import { untilHung } from "@/cli/watchdog";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { onPath } from "@/tests/support/programs";
import { startSite, until } from "@/tests/support/worker-site";

/** The system then refuses the process any write to a file, as on a full disk. */
const limitFileSize = (pid: number, bytes: 0 | "unlimited") => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);

describe.concurrent.skipIf(!onPath("prlimit"))("when the disk takes no more", () => {
  test("alerts go out, a receiver is told, and all is saved once there is room", async (context) => {
    const { first, db, heard, hears, fill, drain } = await startSite(context, undefined, ["orders"]);
    limitFileSize(first.pid, 0);
    fill("orders");
    await hears("orders", "firing");
    drain("orders");
    await hears("store-failing", "firing");
    expect((await listIncidents(db, {})).total).toBe(0);

    limitFileSize(first.pid, "unlimited");
    await hears("store-failing", "firing", "resolved");
    expect((await listIncidents(db, {})).items).toMatchObject([{ ended: { how: "recovered" } }]);
    expect(heard("orders")).toEqual(["firing", "resolved"]);
  });

  test("SIGTERM first sends what is only in memory", async (context) => {
    const { first, hook, heard, fill } = await startSite(context, undefined, ["a", "b"]);
    let answer = () => {};
    const answering = new Promise<void>((resolve) => (answer = resolve));
    hook.behaviour = () => answering.then(() => ({ status: 200 }));
    limitFileSize(first.pid, 0);
    ["a", "b"].forEach(fill);
    await until(() => expect(hook.requests).toHaveLength(1));
    const exited = first.kill("SIGTERM");
    setTimeout(answer, 300);
    expect([await exited, heard("a"), heard("b")]).toEqual([0, ["firing"], ["firing"]]);
  });
});

test("a thread counts as hung once it is stuck in a loop, and not before", async () => {
  const code = `const { parentPort } = require("node:worker_threads");
    let beats = 0;
    setInterval(() => { parentPort.postMessage(++beats); while (beats === 100); }, 40);`;
  const thread = new Worker(code, { eval: true });
  let beats = 0;
  await new Promise((resolve) => thread.on("message", (count) => resolve((beats = count))));
  await untilHung(thread, 200);
  expect([beats, await thread.terminate()]).toEqual([100, 1]);
});
