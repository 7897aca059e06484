"use client";
import { ExternalLink } from "lucide-react";
import { useQueryState } from "nuqs";
import { useEffect } from "react";
import type { ClusterDetail } from "@/app/api/v1/cluster/detail";
import { useStatus } from "@/app/shell/use-status";
import { Unseen } from "@/app/status/unseen";
import { LinkButton, Select } from "@/app/ui/controls";
import { known } from "@/app/ui/figures";
import { Page, Panel, Stat, Stats, Tag } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Stale, StateBadge, StateIcon } from "@/app/ui/state";
import { Verdicts } from "@/app/ui/verdicts";
import type { Link } from "@/lib/rabbitmq/snapshot";
import { count, rate } from "@/lib/text/quantities";
import { Nodes } from "./nodes";
import { Publishers } from "./publishers";
import { Replication } from "./replication";

function Links({ links }: { links: Link[] }) {
  return (
    <Panel flush title="Shovels and federation">
      <ul className="divide-y">
        {links.map(({ kind, vhost, name, up, reason }, index) => (
          <li key={index} className="flex flex-wrap items-center gap-x-2 px-4 py-2.5 wrap-anywhere">
            <span className="font-medium">{name}</span>
            <Tag>{kind}</Tag>
            <span className="mr-auto text-muted">{[`vhost ${vhost}`, reason].filter(Boolean).join(" · ")}</span>
            <StateBadge state={up ? "ok" : "warning"}>{up ? "Running" : "Down"}</StateBadge>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Cluster({ view }: { view: ClusterDetail }) {
  const overview = view.problem ? null : view.overview;
  return (
    <>
      <Unseen cluster={view} />
      <Panel title="Traffic and churn">
        <Stats>
          <Stat label="Published" value={known(view.publishedPerSecond, rate)} />
          <Stat label="Unroutable" value={known(view.unroutablePerSecond, rate)} />
          <Stat label="Queues" value={known(overview?.queueCount, count)} />
          <Stat label="Connections" value={known(overview?.connectionCount, count)} />
          <Stat label="Connections opened" value={known(view.connectionsOpenedPerSecond, rate)} />
          <Stat label="Channels opened" value={known(view.channelsOpenedPerSecond, rate)} />
        </Stats>
      </Panel>
      <Nodes nodes={view.nodes} />
      {view.replication && view.replication.length > 0 && (
        <Stale when={view.problem !== null}>
          <Replication cluster={view.name} sets={view.replication} />
        </Stale>
      )}
      <Publishers publishers={view.publishers} publisherCounts={view.publisherCounts} />
      {view.links && view.links.length > 0 && <Links links={view.links} />}
      <Verdicts rules={view.rules} />
    </>
  );
}

export default function ClusterPage() {
  const [name, setName] = useQueryState("name", { history: "push" });
  const { clusters, stale, worst, query } = useStatus();
  const cluster = useLive<ClusterDetail>("cluster", { name: name ?? worst?.name }, { enabled: name !== null || !query.isPending });
  // The address pins the choice, so that the page does not switch clusters when this one recovers.
  const toPin = name === null && clusters.length > 1 ? worst?.name : undefined;
  useEffect(() => void (toPin && setName(toPin, { history: "replace" })), [toPin, setName]);
  const summary = clusters.find((known) => known.name === cluster.data?.name);
  const actions = summary && (
    <>
      {clusters.length > 1 && (
        <Select
          label="Cluster"
          value={summary.name}
          options={clusters.map(({ name }) => ({ value: name, label: name }))}
          onChange={setName}
        />
      )}
      {summary.overview && (
        <LinkButton href={summary.overview.managementUrl}>
          Management UI <ExternalLink />
        </LinkButton>
      )}
    </>
  );
  const lead =
    summary && [!stale && summary.verdict, summary.overview?.version && `RabbitMQ ${summary.overview.version}`].filter(Boolean).join(" · ");
  return (
    <Page title={summary?.name ?? "Cluster"} icon={summary && <StateIcon state={summary.state} />} lead={lead} actions={actions}>
      <Loaded query={cluster}>{(view) => <Cluster view={view} />}</Loaded>
    </Page>
  );
}
