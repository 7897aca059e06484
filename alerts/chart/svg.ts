/** A queue's depth over its rates in and out, small enough to read on a phone. */
import type { Series } from "@/lib/store/series/read";
import type { Values } from "@/lib/store/series/samples";
import { count, rate } from "@/lib/text/quantities";

export interface Mark {
  at: number;
  label: string;
}

interface Line {
  label: string;
  values: Values;
  colour: string;
  dashed?: boolean;
}

const BOX = { width: 640, height: 360, left: 64, right: 620, panel: 105 };
const TOPS = { depth: 50, rates: 205 };
const COLOURS = { ink: "#1f2328", muted: "#59636e", grid: "#d8dee4", first: "#2563eb", second: "#7c3aed" };

const escape = (text: string): string =>
  text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`).replace(/[\p{Cc}\p{Cn}\p{Cs}]/gu, " ");

const text = (x: number, y: number, words: string, fill = COLOURS.muted, anchor = "start"): string =>
  `<text x="${x}" y="${y}" fill="${fill}" text-anchor="${anchor}">${escape(words)}</text>`;

/** A round figure that holds the value, and whose half is round too. */
function roundTop(value: number): number {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 4, 6].find((step) => step * decade >= value) ?? 10);
}

/** What was not measured is a gap. */
function pathOf({ values, colour, dashed }: Line, xs: number[], y: (value: number) => number): string {
  const steps = values.map((value, index) =>
    value === null ? "" : `${(values[index - 1] ?? null) === null ? "M" : "L"}${xs[index]} ${y(value).toFixed(1)}h0`,
  );
  return `<path d="${steps.join("")}" fill="none" stroke="${colour}" stroke-width="2" stroke-linejoin="round"${dashed ? ' stroke-dasharray="6 3"' : ""}/>`;
}

function panel(top: number, lines: Line[], xs: number[], least: number, word: (value: number) => string): string[] {
  const highest = roundTop(Math.max(least, ...lines.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const y = (value: number): number => top + BOX.panel * (1 - value / highest);
  const grid = [0, highest / 2, highest].flatMap((value) => [
    `<path d="M${BOX.left} ${y(value)}H${BOX.right}" stroke="${COLOURS.grid}"/>`,
    text(BOX.left - 6, y(value) + 4, word(value), COLOURS.muted, "end"),
  ]);
  const legend = lines.flatMap((line, index) => {
    const [x, last] = [BOX.left + 190 * index, line.values.findLast((value) => value !== null)];
    const label = typeof last === "number" ? `${line.label} ${word(last)}` : `${line.label} unknown`;
    return [pathOf({ ...line, values: [0, 0] }, [x, x + 16], () => top - 14), text(x + 22, top - 10, label, COLOURS.ink)];
  });
  return [...grid, ...legend, ...lines.map((line) => pathOf(line, xs, y))];
}

const clock = (at: number): string => `${new Date(at).toISOString().slice(11, 16)} UTC`;

/** Labels take a row each, the first above the chart and the rest below it. */
function markOf({ label }: Mark, x: number, row: number): string[] {
  const y = row === 0 ? 16 : BOX.height - 10 + 18 * (row - 1);
  const onLeft = x > BOX.width / 2;
  const room = Math.floor((onLeft ? x : BOX.width - x) / 7.5);
  const words = label.length > room ? `${label.slice(0, room - 1)}…` : label;
  const colour = row === 0 ? COLOURS.ink : COLOURS.muted;
  const stems = [TOPS.depth, TOPS.rates].map((top) => `M${x} ${top}v${BOX.panel}`).join("") + `M${x} ${y - 11}v14`;
  return [
    `<path d="${stems}" stroke="${colour}" stroke-dasharray="2 2"/>`,
    text(onLeft ? x - 5 : x + 5, y, words, colour, onLeft ? "end" : "start"),
  ];
}

/** Null where too little was measured to draw a line. */
export function chartSvg(series: Series, marks: Mark[]): string | null {
  const { at, ready, unacked, inPerSecond, outPerSecond } = series;
  const [from, to] = [at[ready.findIndex((value) => value !== null)], at.at(-1)];
  if (from === undefined || to === undefined || to === from) return null;
  const x = (moment: number): number => Math.round(BOX.left + (BOX.right - BOX.left) * Math.min(1, (moment - from) / (to - from)));
  const xs = at.map((moment) => Math.max(BOX.left, x(moment)));
  const shown = marks.filter((mark) => mark.at >= from);
  const pair = (first: Omit<Line, "colour">, second: Omit<Line, "colour">): Line[] => [
    { ...first, colour: COLOURS.first },
    { ...second, colour: COLOURS.second, dashed: true },
  ];
  const bottom = TOPS.rates + BOX.panel + 18;
  const height = BOX.height + 18 * (Math.max(1, shown.length) - 2);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${BOX.width}" height="${height}" font-family="Inter" font-size="13">`,
    ...panel(TOPS.depth, pair({ label: "Waiting", values: ready }, { label: "Unacked", values: unacked }), xs, 10, count),
    ...panel(TOPS.rates, pair({ label: "In", values: inPerSecond }, { label: "Out", values: outPerSecond }), xs, 1 / 60, rate),
    text(BOX.left, bottom, clock(from)),
    text(BOX.right, bottom, clock(to), COLOURS.muted, "end"),
    ...shown.flatMap((mark, row) => markOf(mark, x(mark.at), row)),
    "</svg>",
  ].join("");
}
