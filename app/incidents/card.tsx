"use client";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { useStatus } from "@/app/shell/use-status";
import { Ago } from "@/app/ui/figures";
import { Link } from "@/app/ui/link";
import { STATES, StateIcon } from "@/app/ui/state";
import type { QueueRef } from "@/lib/store/rows/ids";
import { incidentPath } from "@/lib/text/links";
import { list, plural } from "@/lib/text/quantities";
import { IncidentActions } from "./actions";
import { DiagnosisRows } from "./diagnosis";
import { StatusBadges } from "./status-badges";

interface Props {
  incident: IncidentItem;
  /** On a queue's page it names that queue's other alerts. */
  onPageOf?: QueueRef;
  /** It stands by itself, and not in a panel's list. */
  framed?: boolean;
}

/** An open incident with its diagnosis. */
export function IncidentCard({ incident, onPageOf, framed = Boolean(onPageOf) }: Props) {
  const { clusters } = useStatus();
  const {
    id,
    severity,
    cluster,
    openedAt,
    alertCount,
    alerts: [lead, ...rest],
  } = incident;
  const own = rest.filter(({ subject, ended }) => !ended && subject.name === onPageOf?.name && subject.vhost === onPageOf.vhost);
  const about = [STATES[severity].label, clusters.length > 1 && cluster, lead.team, alertCount > 1 && plural(alertCount, "alert")];
  return (
    <article
      className={`grid gap-x-6 gap-y-2 px-4 py-3 xl:grid-cols-[1fr_auto] ${framed ? `rounded-lg border ${STATES[severity].tint}` : ""}`}
    >
      <header className="flex min-w-0 flex-wrap items-center gap-x-2.5 gap-y-0.5">
        <h2 className="min-w-0 text-base font-semibold tracking-tight wrap-anywhere">
          <StateIcon state={severity} labelled={false} />
          <Link href={incidentPath(id)} data-row className="ml-1.5 hover:underline">
            {incident.story.title}
          </Link>
        </h2>
        <p className="text-xs text-muted wrap-anywhere">
          {about.filter(Boolean).join(" · ")} · opened <Ago at={openedAt} />
        </p>
        <StatusBadges incident={incident} />
      </header>
      <div className="min-w-0 md:pl-6 xl:col-span-2">
        <DiagnosisRows incident={incident} />
        {own.length > 0 && <p className="mt-1 text-muted wrap-anywhere">Also: {list(own.map(({ diagnosis }) => diagnosis.title))}.</p>}
      </div>
      <div className="flex flex-wrap items-start gap-2 max-sm:grid max-sm:grid-cols-2 md:max-xl:pl-6 xl:col-start-2 xl:row-start-1">
        <IncidentActions incident={incident} primary={framed} />
      </div>
    </article>
  );
}
