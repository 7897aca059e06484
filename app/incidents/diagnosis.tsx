import type { IncidentItem } from "@/app/api/v1/incidents/item";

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

/** Why, how long is left and what to do. Once the cause is gone, how it was at its worst and what remains. */
export function DiagnosisRows({ incident: { story, ended, alerts } }: { incident: IncidentItem }) {
  const { diagnosis, recovering } = story;
  const backlog = alerts.find((alert) => alert.recovering === "backlog")?.diagnosis;
  const present = ended ? undefined : recovering ? backlog : diagnosis;
  const { unknownBecause } = alerts[0];
  return (
    <dl className="flex flex-col gap-1.5 sm:gap-1">
      {recovering && <Row label="Now" text={backlog?.summary ?? "The cause is gone. The incident ends if it stays away."} strong />}
      <Row label={ended || recovering ? "At worst" : "Why"} text={diagnosis.summary} />
      {present?.timeLeft && <Row label="Time left" text={present.timeLeft} strong />}
      {present && <Row label="Do next" text={present.nextStep} />}
      {!ended && unknownBecause && <Row label="Unsure" text={`Thump cannot tell whether this still holds: ${unknownBecause}`} />}
    </dl>
  );
}
