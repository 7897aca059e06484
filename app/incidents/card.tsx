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

/** An open incident with its diagnosis. On a queue's page it stands out, and names that queue's other alerts. */
export function IncidentCard({ incident, onPageOf }: { incident: IncidentItem; onPageOf?: QueueRef }) {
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
      className={`grid gap-x-6 gap-y-2 px-4 py-3 md:grid-cols-[1fr_auto] ${onPageOf ? `rounded-lg border ${STATES[severity].tint}` : ""}`}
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
      <div className="min-w-0 md:col-start-1 md:pl-6">
        <DiagnosisRows incident={incident} />
        {own.length > 0 && <p className="mt-1 text-muted wrap-anywhere">Also: {list(own.map(({ diagnosis }) => diagnosis.title))}.</p>}
      </div>
      <div className="flex flex-wrap items-start gap-2 md:col-start-2 md:row-span-2 md:row-start-1">
        <IncidentActions incident={incident} primary={Boolean(onPageOf)} />
      </div>
    </article>
  );
}
