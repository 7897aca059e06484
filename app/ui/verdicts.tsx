import type { VerdictView } from "@/lib/engine/views/verdict-view";
import { figureWords, originWords } from "@/lib/engine/views/verdict-words";
import { plural } from "@/lib/text/quantities";
import { Panel } from "./frame";
import { type State, StateBadge, useIsStale } from "./state";

interface Row {
  id: string;
  quantity: string;
  verdict: VerdictView | null;
}

type Judged = Row & { verdict: VerdictView };

/** Worst first. */
const BADGES: Record<VerdictView["state"], { state: State; label: string }> = {
  critical: { state: "critical", label: "Critical" },
  warning: { state: "warning", label: "Warning" },
  recovering: { state: "pending", label: "Recovering" },
  pending: { state: "pending", label: "Pending" },
  inhibited: { state: "pending", label: "Inhibited" },
  unknown: { state: "unknown", label: "Unknown" },
  clear: { state: "ok", label: "Clear" },
  off: { state: "off", label: "Off" },
};
const ORDER = Object.keys(BADGES);

function Measure({ quantity, verdict }: { quantity: string; verdict: VerdictView }) {
  const [value, limit] = [figureWords(verdict.unit, verdict.value), figureWords(verdict.unit, verdict.limit)];
  // A clear rule with no value has nothing to measure here, as on a queue with no length limit.
  if (value === null && (limit === null || verdict.state === "clear")) return null;
  return (
    <p className="col-span-2 text-muted tabular-nums @4xl:col-span-1">
      {quantity} <span className="font-medium text-ink">{value ?? "not known"}</span>
      {limit !== null && (
        <>
          , limit <span className="font-medium text-ink">{limit}</span> ({originWords(verdict)})
        </>
      )}
    </p>
  );
}

function Rows({ rules }: { rules: Judged[] }) {
  const stale = useIsStale();
  return (
    <ul className="@container divide-y empty:hidden">
      {rules.map(({ id, quantity, verdict }) => (
        <li key={id} className="grid grid-cols-[1fr_auto] gap-x-4 gap-y-0.5 px-4 py-2 wrap-anywhere @4xl:grid-cols-[10.5rem_7rem_1fr_1fr]">
          <span className="font-medium">{id}</span>
          <span>
            <StateBadge state={BADGES[verdict.state].state}>
              {stale && verdict.state === "clear" ? "Was clear" : BADGES[verdict.state].label}
            </StateBadge>
          </span>
          <p className="col-span-2 @4xl:col-span-1">{verdict.reason}</p>
          <Measure quantity={quantity} verdict={verdict} />
        </li>
      ))}
    </ul>
  );
}

/** Why each rule is, or is not, firing. The clear ones are many, and are folded away. */
export function Verdicts({ rules }: { rules: Row[] }) {
  const stale = useIsStale();
  const judged = rules
    .flatMap(({ verdict, ...rule }) => (verdict && verdict.state !== "off" ? [{ ...rule, verdict }] : []))
    .sort((one, other) => ORDER.indexOf(one.verdict.state) - ORDER.indexOf(other.verdict.state));
  if (judged.length === 0) return null;
  const clear = judged.filter(({ verdict }) => verdict.state === "clear");
  const others = judged.filter((rule) => !clear.includes(rule));
  return (
    <Panel flush title="Why each rule is or is not firing">
      <Rows rules={others} />
      {clear.length > 0 && (
        <details className={others.length > 0 ? "border-t" : undefined}>
          <summary className="px-4 py-3 text-soft">
            {stale ? "Last seen clear" : "Clear"}: {plural(clear.length, others.length > 0 ? "other rule" : "rule")}
          </summary>
          <Rows rules={clear} />
        </details>
      )}
    </Panel>
  );
}
