import { Code } from "@/app/ui/copy";
import { StateBadge } from "@/app/ui/state";
import type { FaultCoverage } from "@/lib/coverage/result";

const LABELS = { page: "Pages", message: "Message only", nobody: "Nobody hears", "no-harm": "No harm" };

/** A gap is coloured by what the fault would cost. */
export function Outcome({ outcome, isGap, isSerious }: Pick<FaultCoverage, "outcome" | "isGap"> & { isSerious: boolean }) {
  const state = !isGap ? "ok" : !isSerious ? "unknown" : outcome === "nobody" ? "critical" : "warning";
  return <StateBadge state={state}>{LABELS[outcome]}</StateBadge>;
}

export function Reason({ why, fix }: Pick<FaultCoverage, "why" | "fix">) {
  // A fix that is a piece of config reads "Add under queues: - { … }".
  const [, step = fix, config] = /^(Add [a-z ]+:) (- .*)$/s.exec(fix ?? "") ?? [];
  if (!why) return null;
  return (
    <>
      <p className="text-soft wrap-anywhere">
        Because {why}. {step}
      </p>
      {config && <Code>{config}</Code>}
    </>
  );
}
