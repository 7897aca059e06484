"use client";
import { parseAsString, useQueryStates } from "nuqs";
import type { ClusterMap } from "@/app/api/v1/map/graph";
import { useStatus } from "@/app/shell/use-status";
import { Unseen } from "@/app/status/unseen";
import { LinkButton, Select } from "@/app/ui/controls";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import { Stale } from "@/app/ui/state";
import { mapPath, queuePath, servicePath } from "@/lib/text/links";
import { count } from "@/lib/text/quantities";
import { Picture } from "./picture";

function Neighbourhood({ map }: { map: ClusterMap }) {
  const { cluster, nodes, total } = map;
  const focus = nodes.find(({ id }) => id === map.focus);
  const actions = (
    <>
      {focus && focus.kind !== "exchange" && (
        <LinkButton href={(focus.kind === "queue" ? queuePath : servicePath)({ ...focus, cluster })}>Open the {focus.kind}</LinkButton>
      )}
      {focus && <LinkButton href={mapPath({ cluster })}>Reset</LinkButton>}
    </>
  );
  return (
    <Panel
      flush
      title={focus ? `Around ${focus.name}` : nodes.length < total ? "Around the worst queues" : "Everything"}
      note={nodes.length < total && `${count(nodes.length)} of ${count(total)}`}
      actions={actions}
    >
      {nodes.length > 0 ? <Picture map={map} /> : <Empty title="Nothing to draw">Queues appear here as soon as Thump sees them.</Empty>}
      <p className="border-t px-4 py-2 text-xs text-muted">
        Choose anything to see what is around it; each queue’s and service’s page links here too. Dashed lines carry dead letters. The
        broker does not say where a client publishes: a dotted line joins a service to a queue whose count of messages moves exactly with
        its own.
      </p>
    </Panel>
  );
}

export default function MapPage() {
  const [place, setPlace] = useQueryStates(
    { cluster: parseAsString, kind: parseAsString, vhost: parseAsString, name: parseAsString },
    { history: "push" },
  );
  const { clusters } = useStatus();
  const map = useLive<ClusterMap>("map", place, { refreshMs: 5000 });
  const summary = clusters.find(({ name }) => name === (place.cluster ?? map.data?.cluster));
  const actions = clusters.length > 1 && (
    <Select
      label="Cluster"
      value={summary?.name ?? null}
      options={clusters.map(({ name }) => ({ value: name, label: name }))}
      onChange={(cluster) => void setPlace({ cluster, kind: null, vhost: null, name: null })}
    />
  );
  return (
    <Page title="Map" lead="Exchanges, queues and the services that use them" actions={actions}>
      {summary && <Unseen cluster={summary} />}
      <Stale when={Boolean(summary?.problem)}>
        <Loaded query={map}>{(loaded) => <Neighbourhood map={loaded} />}</Loaded>
      </Stale>
    </Page>
  );
}
