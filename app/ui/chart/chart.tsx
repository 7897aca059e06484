"use client";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { clock } from "@/app/ui/clock";
import { usePreferences } from "@/app/ui/preferences";
import { useIsStale } from "@/app/ui/state";
import type { ChartContent, Line, Tone } from "./content";
import { dataOf, optionsOf } from "./options";
import { colourOf, paintsOf } from "./paint";

const darkSystem = (): MediaQueryList => matchMedia("(prefers-color-scheme: dark)");

function onSystemTheme(changed: () => void): () => void {
  const query = darkSystem();
  query.addEventListener("change", changed);
  return () => query.removeEventListener("change", changed);
}

function Key({ label, value, tone = "data", dashed }: { label: string; value: string; tone?: Tone; dashed?: boolean }) {
  return (
    <div className="flex items-center gap-1.5">
      <dt className="flex items-center gap-1.5 text-muted">
        <span className={`w-3 border-t-2 ${dashed ? "border-dotted" : ""}`} style={{ borderColor: colourOf(tone) }} />
        {label}
      </dt>
      <dd className="font-medium tabular-nums">{value}</dd>
    </div>
  );
}

/** Reads out the values under the cursor, or else the last ones. */
function Legend({
  content: { x, lines, thresholds = [], format, recentFrom = -Infinity },
  cursor,
}: {
  content: ChartContent;
  cursor: number | null;
}) {
  function reading({ values, range }: Line): string {
    const index = cursor ?? values.findLastIndex((value, at) => value !== null && (x[at] ?? 0) >= recentFrom);
    const [value = null, low = null, high = null] = [values[index], range?.low[index], range?.high[index]];
    if (value === null) return "–";
    return low === null || high === null || low === high ? format(value) : `${format(value)} (${format(low)} to ${format(high)})`;
  }
  return (
    <dl className="flex flex-wrap gap-x-4 gap-y-0.5 text-xs">
      {lines.map((line) => (
        <Key key={line.label} label={line.label} tone={line.tone} dashed={line.dashed} value={reading(line)} />
      ))}
      {thresholds.map(({ label, tone, value }) => (
        <Key key={label} label={label} tone={tone} dashed value={format(value)} />
      ))}
    </dl>
  );
}

/** Lines over time or over any number, with a legend. `label` is for screen readers. */
export function Chart({ label, ...content }: ChartContent & { label: string }) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const newest = useRef(content);
  const [cursor, setCursor] = useState<number | null>(null);
  const { theme, zone } = usePreferences();
  const stale = useIsStale();
  const systemIsDark = useSyncExternalStore(
    onSystemTheme,
    () => darkSystem().matches,
    () => false,
  );
  const shape = JSON.stringify(content.lines.map(({ label, tone, range }) => [label, tone, Boolean(range)]));
  const { x, lines, span, thresholds, bands, marks } = content;

  useEffect(() => {
    newest.current = content;
  });
  useEffect(() => plot.current?.setData(dataOf(newest.current)), [x, lines, span, thresholds, bands, marks]);
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const options = optionsOf({ content: () => newest.current, paint: paintsOf(element), zone, onCursor: setCursor });
    const made = (plot.current = new uPlot({ ...options, ...size() }, dataOf(newest.current), element));
    const resizing = new ResizeObserver(() => made.setSize(size()));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      made.destroy();
      plot.current = null;
    };
  }, [shape, theme, systemIsDark, stale, zone]);

  const at = cursor === null ? undefined : x[cursor];
  return (
    <figure className="relative flex flex-col gap-1">
      <div ref={holder} role="img" aria-label={label} className="h-40 overflow-hidden" />
      {at !== undefined && (
        <div className="pointer-events-none absolute top-2 left-16 rounded border bg-surface px-1.5 text-xs text-soft tabular-nums">
          {content.formatX?.(at) ?? clock(at, zone, "full")}
        </div>
      )}
      <Legend content={content} cursor={cursor} />
    </figure>
  );
}
