/** Prometheus's text format. It is written here, since a client library's registry takes half a second over a large cluster's series. */

export const CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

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

const ESCAPES: Record<string, string> = { "\\": "\\\\", '"': '\\"', "\n": "\\n" };

function labelText(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${value.replace(/[\\"\n]/g, (found) => ESCAPES[found] ?? found)}"`);
  return pairs.length > 0 ? `{${pairs.join()}}` : "";
}

export function expose<Source>(families: Family<Source>[], series: Series<Source>[]): string {
  const labelled = series.map(({ labels, source }) => ({ labels: labelText(labels), source }));
  const texts = families.map(({ name, help, value }) => {
    const [metric, lines] = [`thump_${name}`, [] as string[]];
    for (const { labels, source } of labelled) {
      const found = value(source) ?? null;
      if (found !== null) lines.push(metric, labels, ` ${found === Infinity ? "+Inf" : Number(found)}\n`);
    }
    return lines.length > 0 ? `# HELP ${metric} ${help}\n# TYPE ${metric} gauge\n${lines.join("")}` : "";
  });
  return texts.join("");
}
