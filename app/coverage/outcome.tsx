import { Code } from "@/app/ui/copy";
import { StateBadge } from "@/app/ui/state";
import type { FaultCoverage } from "@/lib/coverage/result";

const LABELS = { page: "Pages", message: "Message only", nobody: "Nobody hears", "no-harm": "No harm" };

/** A gap is coloured by what the fault would cost. */
export function Outcome({ outcome, isGap, isSerious }: Pick<FaultCoverage, "outcome" | "isGap"> & { isSerious: boolean }) {
  const state = !isGap ? "ok" : !isSerious ? "unknown" : outcome === "nobody" ? "critical" : "warning";
  return <StateBadge state={state}>{LABELS[outcome]}</StateBadge>;
}

/** A fix that is a piece of config reads "Add under queues: - { … }". */
const partsOf = (fix: string): { step: string; config?: string } => {
  const [, step = fix, config] = /^(Add [a-z ]+:) (- .*)$/s.exec(fix) ?? [];
  return { step, config };
};

/** The fixes of one reason differ only in the queue that they name. */
export function Reason({ why, fixes }: { why: string | null; fixes: string[] }) {
  const parts = fixes.map(partsOf);
  const config = parts.flatMap((part) => part.config ?? []).join("\n");
  if (!why) return null;
  return (
    <>
      <p className="text-soft wrap-anywhere">
        Because {why}. {parts[0]?.step}
      </p>
      {config && <Code>{config}</Code>}
    </>
  );
}
