/** Reads the Prometheus text format. A line that makes no sense is skipped. */

export type Labels = Partial<Record<string, string>>;

// A value ends where the next label starts, not at the first quote, since older brokers do not escape their quotes.
const LABEL = /[{,](\w+)="(.*?)"(?=,\w+="|}$)/gsy;
/** Escaping came with 3.11.28 and 3.12.11. */
const WITHOUT_ESCAPES = /rabbitmq_version="3\.(10\.\d+|11\.(1?\d|2[0-7])|12\.(\d|10))\b/;

export const hasEscapes = (text: string): boolean => !WITHOUT_ESCAPES.test(text);

/** A sample's value before and now. Undefined is absent, or no count: the plugin writes NaN for "none". */
type OnChange = (metric: string, labels: string, before: number | undefined, now: number | undefined) => void;

const NEWLINE = 0x0a;
const STRIDES = [16_384, 1024, 64];

/** Walks over a page a line at a time. It stays bytes: as a string, a large one would bring on a full garbage collection at every scrape. */
class Lines {
  line = "";
  private at = 0;

  constructor(private readonly page: Buffer) {
    this.next();
  }

  get isOver(): boolean {
    return this.at > this.page.length + 1;
  }

  get series(): string {
    return this.line.slice(0, Math.max(0, this.line.lastIndexOf(" ")));
  }

  get value(): number | undefined {
    const value = Number.parseFloat(this.line.slice(this.line.lastIndexOf(" ") + 1));
    return !this.line.startsWith("#") && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;
  }

  /** With both at the same line, passes over the whole lines that follow alike in both. */
  skipAlike(other: Lines): void {
    const most = Math.min(this.page.length - this.at, other.page.length - other.at);
    const isAlike = (from: number, to: number): boolean =>
      to <= most && this.page.compare(other.page, other.at + from, other.at + to, this.at + from, this.at + to) === 0;
    let length = 0;
    for (const stride of STRIDES) while (isAlike(length, length + stride)) length += stride;
    const skipped = this.page.subarray(this.at, this.at + length).lastIndexOf(NEWLINE) + 1;
    for (const lines of [this, other]) lines.at += skipped;
  }

  next(): void {
    const found = this.page.indexOf(NEWLINE, this.at);
    const end = found < 0 ? Math.max(this.at, this.page.length) : found;
    this.line = this.page.toString("utf8", this.at, end);
    this.at = end + 1;
  }
}

/**
 * Calls `take` for each sample in which two pages differ, with its labels as written. Nearly every line of a large page is the same as
 * last time and in the same order, and is passed over in bulk.
 */
export function forEachChange(pageBefore: Buffer, pageNow: Buffer, take: OnChange): void {
  const [before, now] = [new Lines(pageBefore), new Lines(pageNow)];
  const [onlyBefore, onlyNow] = [new Map<string, number | undefined>(), new Map<string, number | undefined>()];
  const report = (series: string, from: number | undefined, to: number | undefined): void => {
    const labelsAt = series.includes("{") ? series.indexOf("{") : series.length;
    if (from !== to) take(series.slice(0, labelsAt), series.slice(labelsAt), from, to);
  };
  /** Pairs a line with one that the other page had earlier, which is how the two get back in step. */
  const catchesUp = (lines: Lines, earlier: typeof onlyNow): boolean => {
    const { series, value } = lines;
    if (lines.isOver || earlier.size === 0 || !earlier.has(series)) return false;
    if (lines === now) report(series, earlier.get(series), value);
    else report(series, value, earlier.get(series));
    earlier.delete(series);
    lines.next();
    return true;
  };

  while (!before.isOver || !now.isOver) {
    if (before.line !== now.line) {
      if (catchesUp(now, onlyBefore) || catchesUp(before, onlyNow)) continue;
      if (before.series === now.series) report(now.series, before.value, now.value);
      else if (before.isOver) report(now.series, undefined, now.value);
      else {
        onlyBefore.set(before.series, before.value);
        onlyNow.set(now.series, now.value);
      }
    } else before.skipAlike(now);
    before.next();
    now.next();
  }
  for (const [series, value] of onlyNow) report(series, undefined, value);
  for (const [series, value] of onlyBefore) report(series, value, undefined);
}

export function readLabels(written: string, escaped: boolean): Labels {
  const labels: Labels = {};
  for (const [, label = "", value = ""] of written.matchAll(LABEL)) {
    labels[label] = escaped ? value.replace(/\\(.)/gs, (_, letter: string) => (letter === "n" ? "\n" : letter)) : value;
  }
  return labels;
}
