import type { VerdictView } from "@/lib/engine/views/verdict-view";
import { figureWords, originWords } from "@/lib/engine/views/verdict-words";
import { Panel } from "./frame";
import { type State, StateBadge, useIsStale } from "./state";

interface Row {
  id: string;
  quantity: string;
  verdict: VerdictView | null;
}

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
  if (value === null && limit === null) return null;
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

/** Why each rule is, or is not, firing. */
export function Verdicts({ rules }: { rules: Row[] }) {
  const stale = useIsStale();
  const judged = rules
    .flatMap(({ verdict, ...rule }) => (verdict && verdict.state !== "off" ? [{ ...rule, verdict }] : []))
    .sort((one, other) => ORDER.indexOf(one.verdict.state) - ORDER.indexOf(other.verdict.state));
  if (judged.length === 0) return null;
  return (
    <Panel flush title="Why each rule is or is not firing">
      <ul className="@container divide-y">
        {judged.map(({ id, quantity, verdict }) => (
          <li
            key={id}
            className="grid grid-cols-[1fr_auto] gap-x-4 gap-y-0.5 px-4 py-2 wrap-anywhere @4xl:grid-cols-[10.5rem_7rem_1fr_1fr]"
          >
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
    </Panel>
  );
}
