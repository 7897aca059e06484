import { Refusal } from "@/app/api/guard";
import { AnalysisThread } from "@/lib/analysis/thread";

const MOST_JOBS = 6;

/** On `globalThis`, since Next.js may bundle this module more than once. */
const shared = globalThis as { thumpAnalysisThread?: AnalysisThread };

export function analysisThread(): AnalysisThread {
  const thread = (shared.thumpAnalysisThread ??= new AnalysisThread(process.env.THUMP_ANALYSIS_THREAD as string));
  if (thread.jobs >= MOST_JOBS) throw new Refusal(429, "Thump is busy with other coverage and reports. Try again in a moment.");
  return thread;
}
