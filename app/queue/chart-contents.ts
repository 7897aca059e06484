import type { History } from "@/app/api/v1/queue/series/history";
import type { ChartContent, Line, Threshold } from "@/app/ui/chart/content";
import type { Gauge, QueueView } from "@/lib/engine/views/queue-view";
import { amount, count, duration, percent, rate } from "@/lib/text/quantities";

/** A forecast reaches this share of the chart's width into the future. */
const FORECAST_SHARE = 0.2;
/** The forecast is capped, since the present rate does not predict hours ahead. */
const LONGEST_FORECAST_MS = 3_600_000;
const FORECAST_POINTS = 12;
/** The newest points may still be on their way from the worker. */
const RECENT_POINTS = 4;

export type NamedChart = ChartContent & { label: string };

function level(label: string, value: number | null | undefined, tone: Threshold["tone"]): Threshold[] {
  return value === null || value === undefined ? [] : [{ label, value, tone }];
}

const levels = (gauge: Gauge | undefined): Threshold[] =>
  gauge?.state === "off" ? [] : [...level("Warning", gauge?.warning, "warning"), ...level("Deadline", gauge?.critical, "critical")];

/** Depth ahead at the present net rate, from the last point that is known. */
function forecast({ from, to, series }: History, view: QueueView | null): { x: number[]; lines: Line[] } {
  const last = series.ready.findLastIndex((ready) => ready !== null);
  const [at = 0, ready = 0] = [series.at[last], series.ready[last] ?? 0];
  const reachMs = (to - from) * FORECAST_SHARE;
  const net = view?.growth?.netPerSecond ?? 0;
  const tellsNothing = Math.abs((net * reachMs) / 1000) < 10 || (view?.ready ?? 0) < 10;
  if (tellsNothing || reachMs > LONGEST_FORECAST_MS || last < series.at.length - RECENT_POINTS) return { x: series.at, lines: [] };
  const x = [...series.at, ...Array.from({ length: FORECAST_POINTS }, (_, step) => to + (reachMs * (step + 1)) / FORECAST_POINTS)];
  const values = x.map((time) => (time < at ? null : Math.max(0, ready + (net * (time - at)) / 1000)));
  return { x, lines: [{ label: `Forecast, ${duration(reachMs / 1000)} ahead`, values, dashed: true }] };
}

/** A threshold that is a share of another signal moves with that signal. */
function shareLines(gauge: Gauge | undefined, of: Line["values"]): Line[] {
  if (gauge?.unit !== "share" || gauge.state === "off" || gauge.value === null) return [];
  return (["warning", "critical"] as const).flatMap((tone) => {
    const share = gauge[tone];
    const label = `${tone === "warning" ? "Warning" : "Critical"} at ${percent(share ?? 0)}`;
    return share === null ? [] : [{ label, tone, dashed: true, values: of.map((value) => value && value * share) }];
  });
}

/** For what most queues never have. */
const ifAny = (line: Line): Line[] => (line.values.some(Boolean) ? [line] : []);

interface Extras {
  /** Null for a queue that is gone. */
  view: QueueView | null;
  /** Whether the range ends now. */
  live: boolean;
  depthLevels: Threshold[];
}

export function chartContents(history: History, { view, live, depthLevels }: Extras): NamedChart[] {
  const { series, from, to, incidents, changes } = history;
  const ahead = forecast(history, live ? view : null);
  const padded = (values: Line["values"]) => ahead.x.map((_, index) => values[index] ?? null);
  const isSource = view?.deadLettersFrom.length === 0 && view.role !== "error" && view.role !== "dead-letter";
  const charts: Pick<NamedChart, "label" | "lines" | "format" | "steps" | "thresholds">[] = [
    {
      label: "Depth",
      lines: [
        { label: "Waiting", values: series.ready, filled: true },
        ...ahead.lines,
        ...ifAny({ label: "Delayed", values: series.delayed, tone: "soft" }),
      ],
      thresholds: [...depthLevels, ...level("Length limit", view?.queue.settings.maxLength, "critical")],
      format: count,
      steps: "whole",
    },
    {
      label: "In against out",
      lines: [
        { label: "In", values: series.inPerSecond, filled: true },
        { label: "Out", values: series.outPerSecond, tone: "soft" },
        ...ifAny({ label: "Refused", values: series.refusedPerSecond, tone: "warning" }),
        ...ifAny({ label: "Lost", values: series.lostPerSecond, tone: "critical" }),
      ],
      format: (value) => `${amount(value)}/s`,
    },
    {
      label: "Oldest message",
      lines: [{ label: "Age", values: series.ageSeconds, range: { low: padded(series.ageLow), high: padded(series.ageHigh) } }],
      thresholds: levels(view?.gauges["oldest-age"]),
      format: duration,
      steps: "seconds",
    },
    {
      label: "Waiting time",
      lines: [
        { label: "Median", values: series.waitMedianSeconds, filled: true },
        { label: "95th percentile", values: series.waitP95Seconds, tone: "soft" },
        { label: "Longest", values: series.waitLongestSeconds, tone: "muted", dashed: true },
      ],
      format: duration,
      steps: "seconds",
    },
    {
      label: "Unacked against prefetch",
      lines: [
        { label: "Unacked", values: series.unacked, filled: true },
        { label: "Ceiling", values: series.prefetchCeiling, tone: "muted" },
        ...shareLines(view?.gauges["unacked-saturation"], series.prefetchCeiling),
      ],
      format: count,
      steps: "whole",
    },
    {
      label: "Dead letters",
      lines: [
        { label: isSource ? "Dead-lettered" : "Arriving", values: series.deadLettersPerSecond, filled: true },
        ...shareLines(isSource ? view.gauges["dead-letter-rate"] : undefined, series.outPerSecond),
      ],
      format: rate,
    },
  ];
  return charts.map((chart) => ({
    ...chart,
    x: ahead.x,
    lines: chart.lines.map((line) => ({ ...line, values: padded(line.values) })),
    span: [from, Math.max(to, ahead.x.at(-1) ?? 0)],
    bands: incidents.map(({ openedAt, endedAt, severity }) => ({ from: openedAt, to: endedAt ?? to, tone: severity })),
    marks: changes.map(({ at }) => at),
    recentFrom: series.at.at(-RECENT_POINTS),
    group: "queue",
  }));
}
