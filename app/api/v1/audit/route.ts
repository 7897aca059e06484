import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { type Report, audit } from "@/lib/audit/audit";
import { searchReport } from "@/lib/audit/search";
import { readAuditInput } from "@/lib/store/views/audit-input";
import { ofTeam } from "./of-team";

const query = z.object({
  team: z.string().optional(),
  limit: z.coerce.number().int().min(0).optional(),
  search: z.string().max(300).default(""),
});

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
  const { limit, search, team } = readQuery(request, query);
  return searchReport(team === undefined ? await recentReport() : await ofTeam(await store(), await recentReport(), team), search, limit);
});
