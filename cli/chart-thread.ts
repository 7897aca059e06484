/** The thread in which a message's chart is drawn. It is given an SVG, answers with a PNG, and ends. */
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { parentPort, workerData } from "node:worker_threads";
import { Resvg, initWasm } from "@resvg/resvg-wasm";

const fileOf = (path: string): Promise<Buffer> => readFile(createRequire(import.meta.url).resolve(path));

await initWasm(fileOf("@resvg/resvg-wasm/index_bg.wasm"));
const font = { fontBuffers: [await fileOf("@fontsource-variable/inter/files/inter-latin-wght-normal.woff2")] };
const drawing = new Resvg(workerData as string, { font, fitTo: { mode: "zoom", value: 1.5 }, background: "white" });
parentPort?.postMessage(drawing.render().asPng());
