/** Real workers on one store, watching a stand-in broker and sending to a real webhook. */
import { type TestContext, expect, vi } from "vitest";
import { listQueues } from "@/lib/store/views/queues";
import { DEEP, startDepthApi } from "./depth-api";
import { startReceiver } from "./receiver";
import { type Thump, type ThumpOptions, startThump } from "./thump";

export const until = <Result>(check: () => Result | Promise<Result>) => vi.waitFor(check, { timeout: 90_000, interval: 50 });

/** With no `url`, the store is SQLite, and workers share it only if they are given one `dataDir`. */
export async function startSite({ onTestFinished }: TestContext, url: string | undefined, queues: string[]) {
  const [api, hook] = [await startDepthApi(queues), await startReceiver()];
  const workers: Thump[] = [];
  onTestFinished(async () => void (await Promise.all([...workers, api, hook].map((part) => part.stop()))));
  const config = api.config({ receivers: [{ name: "hook", webhook: { url: hook.url } }] });

  async function startWorker(options: ThumpOptions = {}) {
    const worker = await startThump({ config, env: { DATABASE_URL: url }, ...options });
    workers.push(worker);
    return worker;
  }
  const first = await startWorker();
  const db = await first.db();
  await until(async () => expect((await listQueues(db, { limit: 1 })).total).toBe(queues.length));

  /** What the webhook has taken about one queue, or one notice. */
  const heard = (about: string) =>
    hook
      .accepted()
      .flatMap(({ json }) => json.alerts)
      .filter(({ labels }) => (labels.queue ?? labels.alertname) === about)
      .map(({ status }) => status);

  return {
    first,
    db,
    hook,
    config,
    startWorker,
    heard,
    hears: (about: string, ...statuses: string[]) => until(() => expect(heard(about)).toEqual(statuses)),
    fill: (queue: string) => void api.depths.set(queue, DEEP),
    drain: (queue: string) => void api.depths.set(queue, 0),
  };
}
