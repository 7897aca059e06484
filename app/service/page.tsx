"use client";
import { BellOff, ExternalLink, Waypoints } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ServiceDetail } from "@/app/api/v1/service/detail";
import { Changes } from "@/app/changes/list";
import { IncidentCard } from "@/app/incidents/card";
import { IncidentTable } from "@/app/incidents/table";
import { QueueTable } from "@/app/queues/table";
import { useStatus } from "@/app/shell/use-status";
import { Unseen } from "@/app/status/unseen";
import { LinkButton } from "@/app/ui/controls";
import { Ago, Figure, UNKNOWN, known } from "@/app/ui/figures";
import { Page, Panel, Stat, Stats, Tag } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import { Stale, StateIcon } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import { escapeGlob } from "@/lib/config/glob";
import type { InstanceView } from "@/lib/engine/views/service-view";
import { mapPath, servicePath, silenceFormPath } from "@/lib/text/links";
import { count, rate } from "@/lib/text/quantities";

const INSTANCE_COLUMNS: Column<InstanceView>[] = [
  {
    header: "Connection",
    grows: true,
    cell: ({ title, connection }) => (
      <span className="wrap-anywhere">
        <span className="font-medium">{title}</span> <span className="text-xs text-muted max-sm:block">{connection}</span>
      </span>
    ),
  },
  { header: "Library", from: "lg", cell: ({ library }) => <span className="text-soft">{library ?? UNKNOWN}</span> },
  { header: "Consumers", numeric: true, cell: ({ consumers }) => <Figure value={consumers} /> },
  { header: "Channels", numeric: true, from: "sm", cell: ({ channels }) => <Figure value={channels} /> },
  { header: "First seen", numeric: true, from: "sm", cell: ({ seenAt }) => <Ago at={seenAt} /> },
];

const firstOf = (shown: number, total: number): string | false => shown < total && `${count(shown)} of ${count(total)}`;

function Details({ service }: { service: ServiceDetail }) {
  const { instances, queues, changes, incidents, leftAt } = service;
  const past = incidents.items.filter(({ ended }) => ended);
  return (
    <>
      {incidents.items.map((incident) => !incident.ended && <IncidentCard key={incident.id} incident={incident} framed />)}
      <Panel title="Pace">
        <Stats>
          <Stat label="Consumes" value={known(service.outPerSecond, rate)} note={queues.length > 0 && "all that leaves its queues"} />
          <Stat label="Publishes" value={known(service.publishPerSecond, rate)} />
          <Stat label="Waiting" value={known(service.ready, count)} />
          <Stat label="Consumers" value={count(service.consumers)} />
          <Stat label="Connections" value={count(service.instanceCount)} />
        </Stats>
      </Panel>
      {queues.length > 0 && (
        <Panel flush title="Queues that it consumes" note={firstOf(queues.length, service.queueCount)}>
          <QueueTable queues={queues} />
        </Panel>
      )}
      <Panel flush title="Instances" note={firstOf(instances.length, service.instanceCount)}>
        {leftAt === null ? (
          <Table label="Instances" columns={INSTANCE_COLUMNS} rows={instances} rowKey={({ connection }) => connection} />
        ) : (
          <Empty title="None is connected">
            The last one left <Ago at={leftAt} />.
          </Empty>
        )}
      </Panel>
      <Panel flush title="Deploys and other changes">
        {changes.length > 0 ? (
          <Changes changes={changes} />
        ) : (
          <Empty title="Nothing has changed yet">
            Thump sees consumers being replaced by itself. To add a version, call thump note from CI.
          </Empty>
        )}
      </Panel>
      {past.length > 0 && (
        <Panel flush title="Past incidents" note={incidents.total > incidents.items.length && "The latest"}>
          <IncidentTable incidents={past} />
        </Panel>
      )}
    </>
  );
}

function Service({ cluster, name }: { cluster: string; name: string }) {
  const summary = useStatus().clusters.find((one) => one.name === cluster);
  const detail = useLive<ServiceDetail>("service", { cluster, name });
  const service = detail.data;
  const actions = service && (
    <>
      {service.runbook && (
        <LinkButton href={service.runbook}>
          Runbook <ExternalLink />
        </LinkButton>
      )}
      <LinkButton href={mapPath({ cluster, kind: "service", name })}>
        <Waypoints /> Map
      </LinkButton>
      <LinkButton href={silenceFormPath({ cluster: escapeGlob(cluster), service: escapeGlob(name) })}>
        <BellOff /> Silence
      </LinkButton>
    </>
  );
  const lead = (
    <>
      <span className="mr-1.5">{cluster} · service</span> {service?.team && <Tag>team {service.team}</Tag>}
    </>
  );
  return (
    <Stale when={detail.isError || Boolean(summary?.problem)}>
      <Page title={name} icon={<StateIcon state={service?.state ?? "unknown"} />} lead={lead} actions={actions}>
        {summary && <Unseen cluster={summary} />}
        <Loaded query={detail}>{(loaded) => <Details service={loaded} />}</Loaded>
      </Page>
    </Stale>
  );
}

export default function ServicePage() {
  const search = useSearchParams();
  const service = { cluster: search.get("cluster") ?? "", name: search.get("name") ?? "" };
  if (service.cluster && service.name) return <Service key={servicePath(service)} {...service} />;
  return (
    <Page title="Which service?" lead="The address names no cluster or no service. Choose one under Services.">
      {null}
    </Page>
  );
}
