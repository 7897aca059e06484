import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";

const fileOf = (path: string): Promise<Buffer> => readFile(createRequire(import.meta.url).resolve(path));

async function loadRenderer() {
  const { Resvg, initWasm } = await import("@resvg/resvg-wasm");
  await initWasm(fileOf("@resvg/resvg-wasm/index_bg.wasm"));
  return { Resvg, font: await fileOf("@fontsource-variable/inter/files/inter-latin-wght-normal.woff2") };
}

/** Loaded with the first chart, so that a worker that draws none does not pay for it. */
let renderer: ReturnType<typeof loadRenderer> | undefined;

export async function toPng(svg: string): Promise<Buffer> {
  const { Resvg, font } = await (renderer ??= loadRenderer());
  const drawing = new Resvg(svg, { font: { fontBuffers: [font] }, fitTo: { mode: "zoom", value: 1.5 }, background: "white" });
  const image = drawing.render();
  const png = Buffer.from(image.asPng());
  image.free();
  drawing.free();
  return png;
}
