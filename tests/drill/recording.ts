import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { Recorded } from "@/lib/store/history/format";
import type { Truth } from "./truth";

/** A run of the drill as the worker saw it, and as it really was. On disk it is JSON under Brotli. */
export interface Recording {
  truth: Truth;
  ticks: Recorded[];
}

export function writeRecording(file: string, recording: { truth: object; ticks: Recorded[] }) {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(file, brotliCompressSync(JSON.stringify(recording), { params }));
}

export function readRecording<Kind = Recording>(file: string | URL): Kind {
  const bytes = readFileSync(file);
  try {
    return JSON.parse(brotliDecompressSync(bytes).toString());
  } catch {
    throw new Error(`${file} is not what --record writes.`);
  }
}
