import uPlot from "uplot";
import type { ChartContent, Tone } from "./content";

export type Paint = (token: Tone | "line", opacity?: number) => string;

export const colourOf = (token: Tone | "line"): string => `var(--color-${token === "warning" ? "amber" : token})`;

/** A canvas knows no CSS variables, so each token is resolved through an element inside the chart. */
export function paintsOf(holder: HTMLElement): Paint {
  const resolved = new Map<string, string>();
  return (token, opacity = 1) => {
    if (!resolved.has(token)) {
      holder.style.color = colourOf(token);
      resolved.set(token, getComputedStyle(holder).color);
    }
    return `rgba(${resolved
      .get(token)
      ?.match(/[\d.]+/g)
      ?.slice(0, 3)},${opacity})`;
  };
}

function inPlotArea({ ctx, bbox }: uPlot, draw: () => void): void {
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  draw();
  ctx.restore();
}

export function drawBands(plot: uPlot, { bands = [] }: ChartContent, paint: Paint): void {
  const { ctx, bbox } = plot;
  inPlotArea(plot, () => {
    for (const { from, to, tone } of bands) {
      const left = plot.valToPos(from, "x", true);
      const width = Math.max(uPlot.pxRatio, plot.valToPos(to, "x", true) - left);
      ctx.fillStyle = paint(tone, 0.07);
      ctx.fillRect(left, bbox.top, width, bbox.height);
      ctx.fillStyle = paint(tone, 0.6);
      ctx.fillRect(left, bbox.top, width, 2 * uPlot.pxRatio);
    }
  });
}

export function drawThresholds(plot: uPlot, { thresholds = [] }: ChartContent, paint: Paint): void {
  const { ctx, bbox } = plot;
  inPlotArea(plot, () => {
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash([4 * uPlot.pxRatio, 3 * uPlot.pxRatio]);
    for (const { value, tone } of thresholds) {
      const y = Math.round(plot.valToPos(value, "y", true)) + 0.5;
      ctx.strokeStyle = paint(tone);
      ctx.beginPath();
      ctx.moveTo(bbox.left, y);
      ctx.lineTo(bbox.left + bbox.width, y);
      ctx.stroke();
    }
  });
}

export function drawMarks(plot: uPlot, { marks = [] }: ChartContent, paint: Paint): void {
  const { ctx, bbox } = plot;
  const size = 4 * uPlot.pxRatio;
  inPlotArea(plot, () => {
    for (const x of marks.map((mark) => Math.round(plot.valToPos(mark, "x", true)))) {
      ctx.fillStyle = paint("muted", 0.35);
      ctx.fillRect(x, bbox.top, uPlot.pxRatio, bbox.height);
      ctx.fillStyle = paint("soft");
      ctx.fill(new Path2D(`M${x - size + 0.5},${bbox.top}h${2 * size}l${-size},${1.5 * size}z`));
    }
  });
}
