import type { Alert } from "@/lib/engine/incidents/incident";

/** A figure and its unit stay on one line. */
const tied = (text: string): string => text.replace(/(?<=\d) (?=(ms|s|min|h|d|[kMGT]?B)\b)/g, "\u00a0");

function Row({ label, text, strong }: { label: string; text: string; strong?: boolean }) {
  return (
    <div className="sm:flex sm:gap-3">
      <dt className="text-muted max-sm:float-left max-sm:mr-1.5 sm:w-16 sm:shrink-0">{label}</dt>
      <dd className={`max-w-4xl min-w-0 wrap-anywhere ${strong ? "font-medium" : ""}`}>{tied(text)}</dd>
    </div>
  );
}

/** Why, how long is left and what to do. For an alert that is over, only what was last seen. */
export function DiagnosisRows({ alert: { diagnosis, unknownBecause, ended } }: { alert: Alert }) {
  return (
    <dl className="flex flex-col gap-1.5 sm:gap-1">
      <Row label={ended ? "Last seen" : "Why"} text={diagnosis.summary} />
      {!ended && diagnosis.timeLeft && <Row label="Time left" text={diagnosis.timeLeft} strong />}
      {!ended && <Row label="Do next" text={diagnosis.nextStep} />}
      {!ended && unknownBecause && <Row label="Unsure" text={`Thump cannot tell whether this still holds: ${unknownBecause}`} />}
    </dl>
  );
}
