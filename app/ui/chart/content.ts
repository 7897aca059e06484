type Values = (number | null)[];

export type Tone = "data" | "soft" | "muted" | "warning" | "critical";

export interface Line {
  label: string;
  /** One for each x. Null is a gap. */
  values: Values;
  tone?: Tone;
  dashed?: boolean;
  filled?: boolean;
  /** Shaded around the line. */
  range?: { low: Values; high: Values };
}

/** A level across the chart. */
export interface Threshold {
  label: string;
  value: number;
  tone: Tone;
}

/** A shaded stretch of the x axis. */
interface Band {
  from: number;
  to: number;
  tone: Tone;
}

export interface ChartContent {
  /** Ascending. Milliseconds since the epoch, unless `formatX` is given. */
  x: number[];
  formatX?(value: number): string;
  lines: Line[];
  format(value: number): string;
  /** The y axis counts in these, which decides where its ticks fall. */
  steps?: "whole" | "seconds";
  thresholds?: Threshold[];
  bands?: Band[];
  /** Places on the x axis at which something changed. */
  marks?: number[];
  /** The x axis's ends, where they are not the data's. */
  span?: [number, number];
  /** With no cursor, the legend reads a line's last value, unless that lies before this x. */
  recentFrom?: number;
  /** Charts with the same group share a cursor. */
  group?: string;
  onZoom?(from: number, to: number): void;
}
