import { answer } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { isTicking, readWorker } from "@/lib/store/worker/status";

/** Open to all, under any host name, so it says no more than a probe needs. */
export const GET = (): Promise<Response> =>
  answer(async () => {
    const worker = await store()
      .then(readWorker)
      .catch(() => null);
    return isTicking(worker, Date.now()) ? { status: "ok" } : Response.json({ status: "the worker is not ticking" }, { status: 503 });
  });
