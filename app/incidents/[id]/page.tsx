"use client";
import { ArrowRight } from "lucide-react";
import { useParams } from "next/navigation";
import { ENDINGS, type IncidentDetail } from "@/app/api/v1/incidents/[id]/detail";
import type { QueueDetail } from "@/app/api/v1/queue/detail";
import { IncidentActions } from "@/app/incidents/actions";
import { DiagnosisRows } from "@/app/incidents/diagnosis";
import { StatusBadges, stateOf } from "@/app/incidents/status-badges";
import { queueOf, subjectPath } from "@/app/incidents/subject";
import { QueueCharts } from "@/app/queue/charts";
import { LinkButton } from "@/app/ui/controls";
import { Code } from "@/app/ui/copy";
import { Ago, roughly } from "@/app/ui/figures";
import { Page, Stat } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { STATES, StateIcon } from "@/app/ui/state";
import type { QueueRef } from "@/lib/store/rows/ids";
import { incidentPath } from "@/lib/text/links";
import { Alerts } from "./alerts";
import { postmortemOf } from "./postmortem";
import { Timeline } from "./timeline";

/** How much of the time before and after the incident its charts show. */
const MARGIN_MS = 300_000;

function Evidence({ queue, detail: { alerts, ended } }: { queue: QueueRef; detail: IncidentDetail }) {
  const detail = useLive<QueueDetail>("queue", { ...queue }).data;
  const from = Math.round(Math.min(...alerts.map(({ since }) => since))) - MARGIN_MS;
  return <QueueCharts queue={queue} detail={detail} initial={{ from, to: ended && ended.at + MARGIN_MS }} />;
}

function Lead({ detail }: { detail: IncidentDetail }) {
  const { ended, severity, cluster, openedAt, alerts } = detail;
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
      <p>
        {ended ? (
          <>
            {ENDINGS[ended.how]} <Ago at={ended.at} /> · {severity} for {roughly(ended.at - openedAt)}
          </>
        ) : (
          <>
            {STATES[severity].label} · opened <Ago at={openedAt} />
          </>
        )}{" "}
        · {[cluster, alerts[0].team].filter(Boolean).join(" · ")}
      </p>
      <StatusBadges incident={detail} />
    </div>
  );
}

function Details({ detail }: { detail: IncidentDetail }) {
  const { subject, diagnosis } = detail.story;
  const queue = queueOf(subject);
  return (
    <>
      <section
        aria-label="Diagnosis"
        className={`flex gap-x-10 gap-y-4 rounded-lg border p-4 max-lg:flex-col ${detail.ended ? "bg-surface" : STATES[detail.severity].tint}`}
      >
        <div className="flex min-w-0 flex-1 flex-col gap-3">
          <DiagnosisRows incident={detail} />
          <div className="flex flex-wrap items-center gap-2">
            <IncidentActions incident={detail} primary />
            <LinkButton href={subjectPath(subject)}>
              {queue ? "Queue" : "Cluster"} <ArrowRight />
            </LinkButton>
          </div>
        </div>
        <dl className="flex flex-wrap content-start gap-x-8 gap-y-3 empty:hidden lg:max-w-2/5">
          {diagnosis.figures.map(({ label, value, threshold }) => (
            <Stat key={label} label={label} value={value} note={threshold && `Threshold ${threshold}`} />
          ))}
        </dl>
      </section>
      <div className="grid items-start gap-4 lg:grid-cols-2">
        <Timeline timeline={detail.timeline} />
        <Alerts incident={detail} />
      </div>
      {queue && <Evidence queue={queue} detail={detail} />}
      <details className="rounded-lg border bg-surface">
        <summary className="px-4 py-3 font-semibold">Markdown for the postmortem</summary>
        <div className="px-4 pb-4">
          <Code>{postmortemOf(detail, location.origin + incidentPath(detail.id))}</Code>
        </div>
      </details>
    </>
  );
}

export default function Incident() {
  const query = useLive<IncidentDetail>(`incidents/${useParams<{ id: string }>().id}`);
  const detail = query.data;
  return (
    <Page
      title={detail?.story.title ?? "Incident"}
      icon={detail && <StateIcon state={stateOf(detail)} labelled={false} />}
      lead={detail && <Lead detail={detail} />}
    >
      <Loaded query={query}>{(loaded) => <Details detail={loaded} />}</Loaded>
    </Page>
  );
}
