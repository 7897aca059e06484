/** Coverage and reports are all computing, so they run in a thread, where they hold up no page and no poll. The thread ends when idle. */
import { Worker } from "node:worker_threads";
import { HistoryError } from "@/lib/replay/span";
import type { Tasks } from "./tasks";

export interface Job<Name extends keyof Tasks = keyof Tasks> {
  id: number;
  task: Name;
  question: Tasks[Name]["question"];
}

/** An error loses its class on the way, so a `HistoryError` comes as its message. */
export type Reply = { id: number } & ({ done: number } | { answer: unknown } | { refusal: string } | { failure: Error });

const IDLE_MS = 120_000;

export class AnalysisThread {
  private worker: Worker | undefined;
  private idle: NodeJS.Timeout | undefined;
  private lastId = 0;
  private readonly listeners = new Map<number, (reply: Reply) => void>();

  /** `file` is the built `cli/analysis-thread.ts`. */
  constructor(private readonly file: string | URL) {}

  get jobs(): number {
    return this.listeners.size;
  }

  private start(): Worker {
    const worker = new Worker(this.file);
    worker.on("message", (reply: Reply) => this.listeners.get(reply.id)?.(reply));
    worker.on("error", (failure: Error) => {
      if (this.worker !== worker) return;
      this.worker = undefined;
      for (const [id, listener] of this.listeners) listener({ id, failure });
    });
    worker.unref();
    return worker;
  }

  private stop(): void {
    this.worker?.postMessage(null);
    this.worker = undefined;
  }

  /** Jobs take turns queue by queue, so a short one does not wait for a long one. */
  ask<Name extends keyof Tasks>(
    task: Name,
    question: Tasks[Name]["question"],
    onProgress?: (done: number) => void,
  ): Promise<Tasks[Name]["answer"]> {
    const id = ++this.lastId;
    clearTimeout(this.idle);
    (this.worker ??= this.start()).postMessage({ id, task, question } satisfies Job);
    return new Promise((resolve, reject) =>
      this.listeners.set(id, (reply) => {
        if ("done" in reply) return onProgress?.(reply.done);
        this.listeners.delete(id);
        if (this.jobs === 0) this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
        if ("answer" in reply) resolve(reply.answer as Tasks[Name]["answer"]);
        else reject("refusal" in reply ? new HistoryError(reply.refusal) : reply.failure);
      }),
    );
  }
}
