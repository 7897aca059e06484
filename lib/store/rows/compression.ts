import { deflateRawSync, inflateRawSync } from "node:zlib";

/** Each result holds on to a whole buffer, 16 kB by default, and one sealing can make thousands that are tiny. */
export const compress = (text: string): Uint8Array => deflateRawSync(text, { chunkSize: Math.min(16_384, 64 + text.length) });

export const expand = (data: Uint8Array): string => inflateRawSync(data).toString();
