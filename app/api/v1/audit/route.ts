import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { type Report, audit } from "@/lib/audit/audit";
import { searchReport } from "@/lib/audit/search";
import { readAuditInput } from "@/lib/store/views/audit-input";

const query = z.object({ limit: z.coerce.number().int().min(0).optional(), search: z.string().max(300).default("") });

/** Auditing 10,000 queues takes about half a second, too long to repeat for each open tab and each letter of a search. */
const KEEP_MS = 10_000;

let latest: { at: number; report: Report } | undefined;

async function recentReport(): Promise<Report> {
  if (latest && Date.now() - latest.at < KEEP_MS) return latest.report;
  const input = await readAuditInput(await store());
  if (!input) throw new Refusal(503, "Thump has not polled a broker yet. The audit follows its first poll.");
  latest = { at: Date.now(), report: audit(input) };
  return latest.report;
}

export const GET = guarded(async ({ request }): Promise<Report> => {
  const { limit, search } = readQuery(request, query);
  return searchReport(await recentReport(), search, limit);
});
