import { GAUGE_NAMES, GaugeMeter, gaugeValue, isTroubled } from "@/app/queues/gauge";
import { known } from "@/app/ui/figures";
import { STATES, StateIcon } from "@/app/ui/state";
import { CORE_RULES, type CoreRule, type OldestAge, type QueueView } from "@/lib/engine/views/queue-view";
import { UNIT_WORDS, count, duration, rate } from "@/lib/text/quantities";

const AGE_SOURCES: Record<OldestAge["source"], string> = {
  timestamp: "From the message's timestamp",
  flow: "Estimated from flow",
  "stuck-consumer": "Held by a consumer",
  redelivery: "Estimated from redeliveries",
  priority: "Passed over for higher priorities",
  history: "Older than Thump's history",
  empty: "Nothing is waiting",
};

/** What each signal's figure rests on. */
const EVIDENCE: Record<CoreRule, (view: QueueView) => string | null> = {
  "depth-growth"({ growth, ready }) {
    if (!growth) return null;
    const drains = !ready
      ? "nothing waits"
      : growth.secondsToDrain === null
        ? "not draining"
        : `drains in ${duration(Math.ceil(growth.secondsToDrain))}`;
    return `Messages gained in ${duration(growth.drainIntervalSeconds)}; ${drains}`;
  },
  "unacked-saturation": ({ unacked, prefetchCeiling }) =>
    typeof prefetchCeiling === "number" ? `${known(unacked, count)} unacked of ${count(prefetchCeiling)}` : null,
  "oldest-age"({ oldestAge }) {
    if (!oldestAge) return null;
    const [low, high] = [Math.floor(oldestAge.low), Math.ceil(oldestAge.high ?? 0)];
    return AGE_SOURCES[oldestAge.source] + (high > low && oldestAge.source !== "empty" ? `: ${duration(low)} to ${duration(high)}` : "");
  },
  "dead-letter-rate": ({ deadLettersPerSecond }) => (deadLettersPerSecond === null ? null : rate(deadLettersPerSecond)),
};

function Signal({ view, rule }: { view: QueueView; rule: CoreRule }) {
  const gauge = view.gauges[rule];
  const thresholds = (["warning", "critical"] as const)
    .filter((level) => gauge[level] !== null)
    .map((level) => `${level} at ${known(gauge[level], UNIT_WORDS[gauge.unit])}`);
  // A signal with no value is shown as unknown, not as healthy.
  const state = gauge.state === "ok" && gauge.value === null ? "off" : gauge.state;
  return (
    <div className="flex min-w-0 flex-col gap-1 bg-surface px-4 py-3">
      <dt className="flex justify-between gap-2 text-xs font-medium text-soft">
        {GAUGE_NAMES[rule]} <StateIcon state={state} />
      </dt>
      <dd className={`text-xl font-semibold tracking-tight tabular-nums ${isTroubled(gauge) ? STATES[gauge.state].text : ""}`}>
        {gaugeValue(view, rule)}
      </dd>
      <dd>
        <GaugeMeter gauge={gauge} />
      </dd>
      <dd className="text-xs text-soft wrap-anywhere first-letter:uppercase">
        {state !== "off" && gauge.value === null && gauge.note ? `Unknown: ${gauge.note}` : (gauge.note ?? EVIDENCE[rule](view))}
      </dd>
      <dd className="text-xs text-muted first-letter:uppercase">{state !== "off" && thresholds.join(", ")}</dd>
    </div>
  );
}

/** The four core signals, each against its thresholds. */
export function Signals({ view }: { view: QueueView }) {
  return (
    <dl className="grid grid-cols-2 gap-px overflow-hidden rounded-lg border bg-line lg:grid-cols-4">
      {CORE_RULES.map((rule) => (
        <Signal key={rule} view={view} rule={rule} />
      ))}
    </dl>
  );
}
