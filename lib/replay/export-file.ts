/**
 * An export is gzipped JSON, a value a line: the header; then for each cluster its opening, followed by its runs.
 * A run is an array of ticks from one `Encoder`.
 */
import { Readable, pipeline } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setImmediate } from "node:timers/promises";
import { createGunzip, createGzip } from "node:zlib";
import { upgradeState } from "@/lib/engine/upgrade/upgrade";
import { upgradePolicy } from "@/lib/engine/upgrade/notification-log";
import { decodeTicks } from "@/lib/store/history/decoder";
import { Encoder } from "@/lib/store/history/encoder";
import type { Recorded } from "@/lib/store/history/format";
import { type History, type ClusterHistory, chosenClusters } from "./history";
import { HistoryError, type TypedSpan, readSpan } from "./span";
import { inSpan } from "./stepping";

const FORMAT = "thump-history";
const VERSION = 2;
const RUN_CHARACTERS = 4_000_000;
const LONGEST_LINE = 400_000_000;

type Header = Omit<History, "byCluster"> & { format: string; version: number };
type Opening = Omit<ClusterHistory, "stretches">;

async function* lines(history: History): AsyncGenerator<string> {
  const { from, to, policy, clusters } = history;
  const line = (value: Header | Opening | string[]): string => `${JSON.stringify(value)}\n`;
  yield line({ format: FORMAT, version: VERSION, from, to, policy, clusters });
  for await (const ofCluster of history.byCluster) {
    let run: { encoder: Encoder; ticks: string[]; characters: number } | undefined;
    for await (const stretch of ofCluster.stretches) {
      for (const recorded of inSpan(history, ofCluster, stretch)) {
        if (!run) yield line({ cluster: ofCluster.cluster, state: ofCluster.state });
        if (!run || run.characters > RUN_CHARACTERS) {
          if (run) yield line(run.ticks);
          run = { encoder: new Encoder(), ticks: [], characters: 0 };
        }
        const tick = run.encoder.encode(recorded);
        // The first tick spells every item out, so it does not count: a large cluster would start a run on each.
        if (run.ticks.push(tick) > 1) run.characters += tick.length;
        if (run.ticks.length % 50 === 0) await setImmediate(); // the web process has pages to serve meanwhile
      }
    }
    if (run) yield line(run.ticks);
  }
}

/** The file's bytes. It holds names and counts from the broker and the running thresholds, and no secret. */
export const writeExport = (history: History): Readable =>
  pipeline(Readable.from(lines(history), { highWaterMark: 1 }), createGzip(), () => {});

async function* values(bytes: Readable, called: string): AsyncGenerator<unknown> {
  const decoder = new StringDecoder();
  let line = "";
  try {
    for await (const chunk of pipeline(bytes, createGunzip({ chunkSize: 1 << 18 }), () => {})) {
      const [rest, ...starts] = decoder.write(chunk as Buffer).split("\n");
      line += rest;
      for (const start of starts) {
        yield JSON.parse(line);
        line = start;
      }
      if (line.length > LONGEST_LINE) throw new RangeError("too long");
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const reason = code === "ENOENT" ? "does not exist" : code === "Z_BUF_ERROR" ? "is cut short" : "is not what `thump export` writes";
    throw new HistoryError(`${called} ${reason}.`);
  }
}

/** `called` is what messages call it. */
export async function readExport(bytes: Readable, called: string): Promise<History> {
  const source = values(bytes, called);
  const next = async (): Promise<unknown> => (await source.next()).value;
  const { format, version, ...header } = ((await next()) ?? {}) as Header;
  if (format !== FORMAT) throw new HistoryError(`${called} is not what \`thump export\` writes.`);
  if (!(version <= VERSION)) throw new HistoryError(`${called} was written by a newer Thump. Upgrade Thump to read it.`);

  let ahead = await next();
  async function* stretches(): AsyncGenerator<Iterable<Recorded>> {
    for (; Array.isArray(ahead); ahead = await next()) yield decodeTicks(ahead as string[]);
  }
  async function* byCluster(): AsyncGenerator<ClusterHistory> {
    while (ahead) {
      const opening = ahead as Opening;
      ahead = await next();
      yield { ...opening, state: upgradeState(opening.state), stretches: stretches() };
      while (Array.isArray(ahead)) ahead = await next();
    }
  }
  return { ...header, policy: upgradePolicy(header.policy), byCluster: byCluster() };
}

/** Part of an export. Durations count back from its end. */
export function narrowExport(history: History, { cluster, ...span }: TypedSpan & { cluster?: string }): History {
  async function* byCluster(): AsyncGenerator<ClusterHistory> {
    for await (const ofCluster of history.byCluster) if (cluster === undefined || ofCluster.cluster === cluster) yield ofCluster;
  }
  return { ...history, ...readSpan(span, history), clusters: chosenClusters(history.clusters, cluster), byCluster: byCluster() };
}
