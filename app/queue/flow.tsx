"use client";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Flow, Inlet, Neighbour, Some } from "@/app/api/v1/queue/flow/flow";
import { known } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { Loaded, useLive } from "@/app/ui/live";
import { STATES, type State, StateBadge, StateIcon } from "@/app/ui/state";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { queuePath } from "@/lib/text/links";
import { count, list, plural, rate } from "@/lib/text/quantities";
import { bottleneckOf } from "./bottleneck";

interface BoxProps {
  kind: string;
  name: ReactNode;
  /** A route that messages can take. The broker does not say whether any do. */
  isBinding?: boolean;
  lines: (string | false | null)[];
  bottleneck?: { state: State; why: string } | false | null;
}

function Box({ kind, name, isBinding, lines, bottleneck }: BoxProps) {
  return (
    <div
      className={`min-w-0 rounded-md border px-3 py-2 text-xs text-muted wrap-anywhere ${bottleneck ? STATES[bottleneck.state].tint : isBinding ? "border-dashed border-edge" : "border-edge bg-canvas"}`}
    >
      <p>{kind}</p>
      <p className="text-sm font-medium text-ink">{name}</p>
      {lines.map((line) => line && <p key={line}>{line}</p>)}
      {bottleneck && (
        <p className="mt-1 text-soft">
          <StateBadge state={bottleneck.state}>Bottleneck:</StateBadge> {bottleneck.why}
        </p>
      )}
    </div>
  );
}

/** Points right, or down on a narrow screen. */
function Arrow({ label }: { label: string }) {
  return (
    <div className="relative flex items-center justify-center text-muted max-md:h-10 max-md:flex-col">
      <span className="flex-1 border-muted max-md:border-l md:border-t" />
      <ChevronRight className="-m-1.5 size-4 max-md:rotate-90" />
      <span className="absolute text-xs font-medium whitespace-nowrap text-ink tabular-nums max-md:left-1/2 max-md:ml-3 md:-translate-y-3">
        {label}
      </span>
    </div>
  );
}

function Boxes<Item>({ some: { total, items }, children }: { some: Some<Item>; children(item: Item): ReactNode }) {
  return (
    <>
      {items.map(children)}
      {total > items.length && <p className="text-center text-xs text-muted">and {count(total - items.length)} more</p>}
    </>
  );
}

const exchangeBox = ({ exchange, type, routingKeys, fedBy }: Inlet) => (
  <Box
    key={exchange}
    kind={`Bound to ${type ? `a ${type}` : "an"} exchange`}
    isBinding
    name={exchange}
    lines={[routingKeys.length > 0 && `Keys: ${list(routingKeys)}`, fedBy.length > 0 && `Fed by ${list(fedBy)}`]}
  />
);

function queueBox(kind: string, queue: Neighbour, line: string) {
  const name = (
    <Link href={queuePath(queue)} className="link">
      <StateIcon state={queue.state} /> {queue.name}
    </Link>
  );
  return <Box key={queuePath(queue)} kind={kind} name={name} lines={[line]} />;
}

function Picture({ view, flow: { inlets, deadLettersFrom, deadLettersTo } }: { view: QueueView; flow: Flow }) {
  const found = bottleneckOf(view);
  const bottleneck = found && { ...found, state: view.state };
  const { deadLetterExchange } = view.queue.settings;
  const hosts = [...new Set(view.consumerViews.flatMap(({ host }) => host ?? []))];
  const deadLetterPath = deadLetterExchange !== null || deadLettersTo.total > 0;
  const failing = deadLettersFrom.total === 0 ? view.deadLettersPerSecond : null;
  return (
    <div className="grid items-center md:grid-cols-[1fr_6rem_1fr_6rem_1fr]">
      <div className="flex min-w-0 flex-col gap-2">
        {(deadLettersFrom.total === 0 || Boolean(view.queue.counters.publish)) && (
          <Box
            kind="Publishers"
            name={inlets?.total === 0 ? "Through the default exchange" : "Through any exchange"}
            lines={[inlets?.total !== 0 && "The broker does not say whether they use a binding or the default exchange"]}
          />
        )}
        <Boxes some={deadLettersFrom}>{(queue) => queueBox("Dead letters from", queue, known(queue.deadLettersPerSecond, rate))}</Boxes>
      </div>
      <Arrow label={known(view.inPerSecond, rate)} />
      <Box
        kind={`Queue, ${view.queue.type}`}
        name={view.name}
        lines={[
          `${known(view.ready, count)} waiting, ${known(view.unacked, count)} unacked`,
          Boolean(view.delayed) && `${known(view.delayed, count)} delayed for a retry`,
          Boolean(view.refusedPerSecond) && `${known(view.refusedPerSecond, rate)} refused`,
          Boolean(view.lostPerSecond) && `${known(view.lostPerSecond, rate)} lost`,
        ]}
        bottleneck={bottleneck?.at === "queue" && bottleneck}
      />
      <Arrow label={known(view.finishedPerSecond, rate)} />
      <Box
        kind="Consumers"
        name={view.role === "polled" ? "Polling clients" : known(view.consumers, (consumers) => plural(consumers, "consumer"))}
        lines={[
          hosts.length > 0 && `On ${list(hosts)}`,
          Boolean(view.redeliverPerSecond) && `${known(view.redeliverPerSecond, rate)} redelivered`,
        ]}
        bottleneck={bottleneck?.at === "consumers" && bottleneck}
      />
      <div className="flex min-w-0 flex-col gap-2 self-start pt-2 empty:hidden max-md:order-first max-md:pb-2">
        {inlets && <Boxes some={inlets}>{exchangeBox}</Boxes>}
      </div>
      {deadLetterPath && (
        <div className="flex min-w-0 flex-col gap-2 self-start md:col-start-3">
          <p className="ml-[50%] border-l border-dashed border-muted py-2 pl-3 text-xs text-muted wrap-anywhere -mb-2">
            <span className="font-medium text-ink">{known(failing, rate)}</span> dead letters
            {deadLetterExchange ? ` through ${deadLetterExchange}` : ""}
          </p>
          <Boxes some={deadLettersTo}>{(queue) => queueBox("Dead letters to", queue, `${known(queue.ready, count)} waiting`)}</Boxes>
          {deadLettersTo.total === 0 && (
            <Box kind="Dead letters to" name="No queue that Thump can find" lines={["Check the exchange's bindings"]} />
          )}
        </div>
      )}
    </div>
  );
}

export function QueueFlow({ view }: { view: QueueView }) {
  const flow = useLive<Flow>("queue/flow", { cluster: view.cluster, vhost: view.vhost, name: view.name }, { refreshMs: 10_000 });
  return (
    <Panel title="Flow">
      <Loaded query={flow}>{(loaded) => <Picture view={view} flow={loaded} />}</Loaded>
    </Panel>
  );
}
