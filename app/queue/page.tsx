"use client";
import { Calculator, ExternalLink, Waypoints } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { IncidentList } from "@/app/api/v1/incidents/item";
import type { QueueDetail } from "@/app/api/v1/queue/detail";
import { QueueCoveragePanel } from "@/app/coverage/queue-panel";
import { IncidentCard } from "@/app/incidents/card";
import { IncidentTable } from "@/app/incidents/table";
import { useStatus } from "@/app/shell/use-status";
import { Unseen } from "@/app/status/unseen";
import { LinkButton } from "@/app/ui/controls";
import { Page, Panel, Tag } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { Loaded, useLive, withParams } from "@/app/ui/live";
import { Notice } from "@/app/ui/notice";
import { Stale, StateIcon } from "@/app/ui/state";
import { Verdicts } from "@/app/ui/verdicts";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { QueueRef } from "@/lib/store/rows/ids";
import { mapPath, queuePath, servicePath } from "@/lib/text/links";
import { Baselines } from "./baselines";
import { QueueCharts } from "./charts";
import { Consumers } from "./consumers";
import { QueueFlow } from "./flow";
import { Signals } from "./signals";
import { Thresholds } from "./thresholds";
import { WhatIf } from "./what-if";

const RECENT = { range: "15m" };

function Facts({ view }: { view: QueueView }) {
  return (
    <>
      <Tag>{view.queue.type}</Tag>{" "}
      <span title={view.roleReason}>
        <Tag>{view.role} queue</Tag>
      </span>{" "}
      {view.team && <Tag>team {view.team}</Tag>}{" "}
      {view.services?.map((name) => (
        <Link key={name} href={servicePath({ cluster: view.cluster, name })} className="mr-1.5 underline">
          {name}
        </Link>
      ))}
    </>
  );
}

function Tools({ view, managementUrl }: { view: QueueView; managementUrl?: string }) {
  const { cluster, vhost, name, runbook } = view;
  const management =
    managementUrl && `${managementUrl.replace(/\/$/, "")}/#/queues/${encodeURIComponent(vhost)}/${encodeURIComponent(name)}`;
  return (
    <>
      {runbook && (
        <LinkButton href={runbook}>
          Runbook <ExternalLink />
        </LinkButton>
      )}
      <LinkButton href={withParams("/capacity", { cluster, vhost, name })}>
        <Calculator /> Capacity
      </LinkButton>
      <LinkButton href={mapPath({ cluster, kind: "queue", vhost, name })}>
        <Waypoints /> Map
      </LinkButton>
      {management && (
        <LinkButton href={management}>
          Management UI <ExternalLink />
        </LinkButton>
      )}
    </>
  );
}

function Queue({ queue }: { queue: QueueRef }) {
  const cluster = useStatus().clusters.find(({ name }) => name === queue.cluster);
  const detail = useLive<QueueDetail>("queue", { ...queue });
  const about = { cluster: queue.cluster, vhost: queue.vhost, queue: queue.name };
  const open = useLive<IncidentList>("incidents", about).data;
  const past = useLive<IncidentList>("incidents", { ...about, status: "ended", limit: 10 }, { refreshMs: 10_000 }).data;
  const view = detail.data?.view;
  const tools = view && <Tools view={view} managementUrl={cluster?.overview?.managementUrl} />;
  return (
    <Stale when={detail.isError || Boolean(cluster?.problem)}>
      <Page
        title={queue.name}
        icon={<StateIcon state={view?.state ?? "unknown"} />}
        lead={
          <>
            <span className="mr-1.5">
              {queue.cluster} · vhost {queue.vhost}
            </span>{" "}
            {view && <Facts view={view} />}
          </>
        }
        actions={<div className="flex flex-wrap gap-2 max-md:hidden">{tools}</div>}
      >
        {cluster && <Unseen cluster={cluster} />}
        {open?.items.map((incident) => (
          <IncidentCard key={incident.id} incident={incident} onPageOf={queue} />
        ))}
        {view?.state === "pending" && open?.total === 0 && (
          <Notice state="pending" title="Past a threshold, but not for long enough to alert">
            It fires only if this lasts.
          </Notice>
        )}
        <Loaded query={detail}>{(loaded) => <Signals view={loaded.view} />}</Loaded>
        <div className="flex flex-wrap gap-2 empty:hidden md:hidden">{tools}</div>
        {view?.depthOnly && (
          <Notice state="unknown" title="The broker counts no messages for this queue's clients, so its signals rest on depth alone" />
        )}
        <QueueCharts queue={queue} detail={detail.data} initial={RECENT} />
        {view && <QueueFlow view={view} />}
        {view && <Consumers view={view} />}
        {past && past.total > 0 && (
          <Panel flush title="Past incidents" note={past.total > past.items.length && "The latest"}>
            <IncidentTable incidents={past.items} />
          </Panel>
        )}
        <QueueCoveragePanel queue={queue} role={view?.role} />
        {detail.data && <Verdicts rules={detail.data.rules} />}
        {detail.data && <Baselines detail={detail.data} />}
        {view && <WhatIf {...queue} />}
        {detail.data && <Thresholds rules={detail.data.rules} />}
      </Page>
    </Stale>
  );
}

export default function QueuePage() {
  const search = useSearchParams();
  const queue = { cluster: search.get("cluster") ?? "", vhost: search.get("vhost") ?? "/", name: search.get("name") ?? "" };
  if (!queue.cluster || !queue.name)
    return (
      <Page title="Which queue?" lead="The address names no cluster or no queue. Press / to find one.">
        {null}
      </Page>
    );
  // The key keeps one queue's figures from showing under another's name while they load.
  return <Queue key={queuePath(queue)} queue={queue} />;
}
