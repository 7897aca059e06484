import { UNKNOWN, ageWords, known } from "@/app/ui/figures";
import { Meter } from "@/app/ui/meter";
import { STATES, StateIcon } from "@/app/ui/state";
import type { CoreRule, Gauge, QueueView } from "@/lib/engine/views/queue-view";
import { UNIT_WORDS } from "@/lib/text/quantities";

export type Gauged = Pick<QueueView, "gauges" | "oldestAge">;

export const GAUGE_NAMES: Record<CoreRule, string> = {
  "depth-growth": "Growth",
  "unacked-saturation": "Prefetch used",
  "oldest-age": "Oldest message",
  "dead-letter-rate": "Dead letters",
};

export const isTroubled = ({ state }: Gauge): boolean => state === "critical" || state === "warning" || state === "pending";

/** The highest threshold that the value has passed, or else the first that it would. */
function nearestThreshold({ value, warning, critical }: Gauge): number | null {
  return critical !== null && (value ?? 0) >= critical ? critical : (warning ?? critical);
}

export function gaugeValue({ gauges, oldestAge }: Gauged, rule: CoreRule): string {
  const { value, unit } = gauges[rule];
  if (rule === "oldest-age" && oldestAge) return ageWords(oldestAge);
  return (rule === "depth-growth" && value !== null && value >= 0.5 ? "+" : "") + known(value, UNIT_WORDS[unit]);
}

export function GaugeMeter({ gauge }: { gauge: Gauge }) {
  const threshold = nearestThreshold(gauge);
  return <Meter share={threshold && gauge.value !== null ? gauge.value / threshold : null} state={gauge.state} />;
}

/** A signal against its threshold, in the width of a column. */
export function GaugeCell({ queue, rule }: { queue: Gauged; rule: CoreRule }) {
  const gauge = queue.gauges[rule];
  const threshold = nearestThreshold(gauge);
  const value = gaugeValue(queue, rule);
  if (value === UNKNOWN)
    return (
      <span className="text-muted" title={gauge.note ?? undefined}>
        {UNKNOWN}
      </span>
    );
  return (
    <span className="ml-auto flex min-w-22 flex-col gap-0.5">
      <span className={isTroubled(gauge) ? `font-medium ${STATES[gauge.state].text}` : gauge.value ? "" : "text-muted"}>
        {isTroubled(gauge) && (
          <span className="mr-1 text-xs">
            <StateIcon state={gauge.state} />
          </span>
        )}
        {value}
        {threshold !== null && <span className="text-xs font-normal text-muted"> / {UNIT_WORDS[gauge.unit](threshold)}</span>}
      </span>
      {threshold !== null && <GaugeMeter gauge={gauge} />}
    </span>
  );
}
