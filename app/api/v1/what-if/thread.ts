/** What-ifs are CPU-bound, so they run one at a time in a thread, where they delay no page. It ends when idle, which frees its memory. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Refusal } from "@/app/api/guard";
import { HistoryError } from "@/lib/replay/span";
import type { Question, Reply, WhatIf } from "@/lib/replay/what-if";

const MOST_WAITING = 6;
/** The thread is kept for a while, since a user tries several values and a warm engine is faster. */
const IDLE_MS = 120_000;

let thread: Worker | undefined;
let idle: NodeJS.Timeout | undefined;
let turns: Promise<unknown> = Promise.resolve();
let waiting = 0;

function start(): Worker {
  const started = new Worker(process.env.THUMP_WHAT_IF_THREAD as string);
  started.on("error", () => thread === started && (thread = undefined));
  started.unref();
  return started;
}

function stop(): void {
  thread?.postMessage(null);
  thread = undefined;
}

async function ask(question: Question): Promise<WhatIf> {
  clearTimeout(idle);
  (thread ??= start()).postMessage(question);
  const [reply] = (await once(thread, "message")) as [Reply];
  idle = setTimeout(stop, IDLE_MS).unref();
  if ("answer" in reply) return reply.answer;
  throw "refusal" in reply ? new HistoryError(reply.refusal) : reply.failure;
}

export function whatIfInThread(question: Question): Promise<WhatIf> {
  if (waiting >= MOST_WAITING) throw new Refusal(429, "Thump is busy with other replays. Try again in a moment.");
  waiting++;
  const answer = turns.then(() => ask(question)).finally(() => waiting--);
  turns = answer.catch(() => undefined);
  return answer;
}
