import type { Readable } from "node:stream";
import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { writeExport } from "@/lib/replay/export-file";
import { storedHistory } from "@/lib/replay/history";
import { lastWeek, readSpan } from "@/lib/replay/span";
import { refusingBadSpans } from "./refusing";

const query = z.object({ since: z.string(), until: z.string(), cluster: z.string() }).partial();

/** Each export holds a span of history in memory. */
const MOST_AT_ONCE = 2;
/** A client that takes nothing for this long has its export ended, so that it cannot keep others out. */
const STALLED_MS = 60_000;

let running = 0;

/** Reads only as fast as the client does. */
function bodyOf(bytes: Readable): ReadableStream<Uint8Array> {
  const chunks = bytes[Symbol.asyncIterator]();
  const stalled = setTimeout(() => bytes.destroy(), STALLED_MS).unref();
  bytes.once("close", () => clearTimeout(stalled));
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await chunks.next();
      if (done) return stream.close();
      stalled.refresh();
      stream.enqueue(value);
    },
    cancel: () => void bytes.destroy(),
  });
}

export const GET = guarded(async ({ request }) => {
  const asked = readQuery(request, query);
  const history = await refusingBadSpans(async () => storedHistory(await store(), readSpan(asked, lastWeek()), asked.cluster));
  if (running >= MOST_AT_ONCE) throw new Refusal(429, "Thump is busy with other exports. Try again when they have finished.");
  running++;
  const bytes = writeExport(history).once("close", () => running--);
  return new Response(bodyOf(bytes), {
    headers: { "Content-Type": "application/gzip", "Content-Disposition": 'attachment; filename="thump-history.gz"' },
  });
});
