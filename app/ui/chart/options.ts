import uPlot from "uplot";
import { clock } from "@/app/ui/clock";
import type { Preferences } from "@/app/ui/preferences";
import type { ChartContent, Line } from "./content";
import { type Paint, drawBands, drawMarks, drawThresholds } from "./paint";

const STEPS = {
  whole: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power)),
  seconds: [
    1,
    2,
    5,
    10,
    20,
    30,
    60,
    120,
    300,
    600,
    1200,
    1800,
    ...[1, 2, 6, 12, 24, 48, 120, 240, 720, 2400, 8760].map((hours) => hours * 3600),
  ],
};

/** A threshold further above the data than this would flatten it, so it is only named in the legend. */
const FARTHEST_THRESHOLD = 8;

/** Each line, then the two edges of each range. */
export const dataOf = ({ x, lines }: ChartContent): uPlot.AlignedData => [
  x,
  ...lines.map(({ values }) => values),
  ...lines.flatMap(({ range }) => (range ? [range.high, range.low] : [])),
];

function top(highest: number | null, { thresholds = [], steps }: ChartContent): number {
  const near = thresholds.map(({ value }) => value).filter((value) => !highest || value <= highest * FARTHEST_THRESHOLD);
  return Math.max(highest ?? 0, ...near, steps ? 2 : 0) * 1.12 || 1;
}

function seriesOf({ tone = "data", dashed, filled }: Line, paint: Paint): uPlot.Series {
  return {
    stroke: paint(tone),
    fill: filled ? paint(tone, 0.1) : undefined,
    width: 1.5,
    dash: dashed ? [4 * uPlot.pxRatio, 4 * uPlot.pxRatio] : undefined,
    points: {
      size: 3,
      fill: paint(tone),
      show: false,
      // A sample between two gaps has no line to be seen by.
      filter: ({ data }, index) =>
        [...(data[index] ?? [])].flatMap((value, at, all) => (value !== null && all[at - 1] === null && all[at + 1] === null ? [at] : [])),
    },
  };
}

function timeLabels(ticks: number[], stepMs: number, zone: Preferences["zone"]): string[] {
  const isDay = (at: number): boolean => stepMs >= 86_400_000 || (stepMs >= 3_600_000 && clock(at, zone, "minute") === "00:00");
  return ticks.map((at) => clock(at, zone, isDay(at) ? "day" : stepMs < 60_000 ? "second" : "minute"));
}

interface Setup {
  /** Callbacks read the newest content, so that new data needs no new chart. */
  content(): ChartContent;
  paint: Paint;
  zone: Preferences["zone"];
  onCursor(index: number | null): void;
}

export function optionsOf({ content, paint, zone, onCursor }: Setup): Omit<uPlot.Options, "width" | "height"> {
  const { lines, formatX, steps, group, onZoom } = content();
  const ranged = lines.filter(({ range }) => range);
  const edge: uPlot.Series = { stroke: "transparent", points: { show: false } };
  const { fontSize, fontFamily } = getComputedStyle(document.body);
  const em = parseFloat(fontSize);
  const axis: uPlot.Axis = {
    stroke: paint("muted"),
    font: `${Math.round(em * 0.85)}px ${fontFamily}`,
    ticks: { show: false },
    grid: { stroke: paint("line", 0.8), width: 1 },
  };
  return {
    ms: 1,
    tzDate: zone === "utc" ? (at) => uPlot.tzDate(new Date(at), "Etc/UTC") : undefined,
    padding: [em * 0.6, em * 1.25, 0, 0],
    legend: { show: false },
    scales: {
      x: { time: !formatX, range: (_, min, max) => content().span ?? [min, max] },
      y: { range: (_, _min, max) => [0, top(max, content())] },
    },
    axes: [
      {
        ...axis,
        size: em * 2,
        space: em * 4.6,
        values: (_, ticks, _axis, _space, step) => (formatX ? ticks.map(formatX) : timeLabels(ticks, step, zone)),
      },
      {
        ...axis,
        size: (_, labels) => em * Math.max(3.2, 0.7 + 0.56 * Math.max(0, ...(labels ?? []).map(({ length }) => length))),
        gap: 6,
        space: em * 2.4,
        incrs: steps && STEPS[steps],
        values: (_, ticks) => ticks.map((tick) => content().format(tick)),
      },
    ],
    series: [{}, ...lines.map((line) => seriesOf(line, paint)), ...ranged.flatMap(() => [edge, edge])],
    bands: ranged.map(({ tone = "data" }, index) => ({
      series: [lines.length + 2 * index + 1, lines.length + 2 * index + 2],
      fill: paint(tone, 0.16),
    })),
    cursor: {
      y: false,
      points: { size: (_, index) => (index > lines.length ? 0 : 6) },
      drag: { x: Boolean(onZoom), setScale: false, dist: 6 },
      // Only the cursor is shared: one drag must zoom once.
      sync: group ? { key: group, filters: { pub: (event) => event === "mousemove" || event === "mouseleave" } } : undefined,
    },
    hooks: {
      drawAxes: [(plot) => drawBands(plot, content(), paint), (plot) => drawMarks(plot, content(), paint)],
      draw: [(plot) => drawThresholds(plot, content(), paint)],
      setCursor: [({ cursor }) => onCursor(cursor.idx ?? null)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          if (width > 0) content().onZoom?.(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
        },
      ],
    },
  };
}
