import { Readable } from "node:stream";
import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { writeExport } from "@/lib/replay/export-file";
import { storedHistory } from "@/lib/replay/history";
import { lastWeek, readSpan } from "@/lib/replay/span";
import { refusingBadSpans } from "./refusing";

const query = z.object({ since: z.string(), until: z.string(), cluster: z.string() }).partial();

export const GET = guarded(async ({ request }) => {
  const asked = readQuery(request, query);
  const history = await refusingBadSpans(async () => storedHistory(await store(), readSpan(asked, lastWeek()), asked.cluster));
  return new Response(Readable.toWeb(writeExport(history)) as ReadableStream, {
    headers: { "Content-Type": "application/gzip", "Content-Disposition": 'attachment; filename="thump-history.gz"' },
  });
});
