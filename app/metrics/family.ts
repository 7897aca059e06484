import { Gauge, Registry } from "prom-client";

/** One gauge. `value` gives null or undefined for unknown, which leaves that series out. */
export interface Family<Source> {
  name: string;
  help: string;
  value(source: Source): number | boolean | null | undefined;
}

export interface Series<Source> {
  labels: Record<string, string>;
  source: Source;
}

/** Prometheus's text. Each family has a registry of its own, so that a large cluster's series are never all held at once. */
export async function expose<Source>(families: Family<Source>[], series: Series<Source>[]): Promise<string> {
  let text = "";
  for (const { name, help, value } of families) {
    const known = series.flatMap(({ labels, source }) => {
      const found = value(source) ?? null;
      return found === null ? [] : { labels, found };
    });
    // A gauge with no labels would start at 0.
    if (!known[0]) continue;
    const registry = new Registry();
    const gauge = new Gauge({ name: `thump_${name}`, help, labelNames: Object.keys(known[0].labels), registers: [registry] });
    for (const { labels, found } of known) gauge.set(labels, Number(found));
    text += await registry.metrics();
  }
  return text;
}
