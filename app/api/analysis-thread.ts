import { Refusal } from "@/app/api/guard";
import type { Tasks } from "@/lib/analysis/tasks";
import { AnalysisThread } from "@/lib/analysis/thread";

const MOST_JOBS = 6;

/** On `globalThis`, since Next.js may bundle this module more than once. */
const shared = globalThis as { thumpAnalysisThread?: AnalysisThread; thumpAnswers?: Map<string, Promise<unknown>> };

export function analysisThread(): AnalysisThread {
  const thread = (shared.thumpAnalysisThread ??= new AnalysisThread(process.env.THUMP_ANALYSIS_THREAD as string));
  if (thread.jobs >= MOST_JOBS) throw new Refusal(429, "Thump is busy with other coverage and reports. Try again in a moment.");
  return thread;
}

/** Those who ask the same at once share one answer: a whole team follows the link in an alert. */
export function analyse<Name extends keyof Tasks>(task: Name, question: Tasks[Name]["question"]): Promise<Tasks[Name]["answer"]> {
  const underWay = (shared.thumpAnswers ??= new Map<string, Promise<unknown>>());
  const key = JSON.stringify([task, question]);
  const answer =
    underWay.get(key) ??
    analysisThread()
      .ask(task, question)
      .finally(() => underWay.delete(key));
  underWay.set(key, answer);
  return answer as Promise<Tasks[Name]["answer"]>;
}
