"use client";
import { Shuffle } from "lucide-react";
import { useEffect, useRef } from "react";
import type { ClusterMap, MapNode } from "@/app/api/v1/map/graph";
import { known } from "@/app/ui/figures";
import { Link } from "@/app/ui/link";
import { STATES, StateIcon } from "@/app/ui/state";
import { mapPath } from "@/lib/text/links";
import { count, plural, rate } from "@/lib/text/quantities";
import { BOX, placeGraph } from "./layout-graph";

function factsOf({ kind, vhost, type, ready, inPerSecond, instances = 0, publishPerSecond }: MapNode): string {
  if (kind === "service") return publishPerSecond ? `publishes ${rate(publishPerSecond)}` : plural(instances, "connection");
  const facts = kind === "queue" ? `${known(inPerSecond, rate)} in · ${known(ready, count)} waiting` : `${type ?? ""} exchange`;
  return vhost === "/" ? facts : `${vhost} · ${facts}`;
}

const DASHES = { publishes: "1 3", binding: undefined, consumes: undefined, "dead-letters": "6 3" };
const SHAPES = { exchange: "rounded-md border-dashed", queue: "rounded-md", service: "rounded-full" };

function Box({ node, cluster, isFocus }: { node: MapNode; cluster: string; isFocus: boolean }) {
  const { kind, vhost, name, state, hidden } = node;
  return (
    <Link
      href={mapPath({ cluster, kind, vhost: vhost || undefined, name })}
      title={`${kind} ${name}: ${factsOf(node)}`}
      aria-current={isFocus || undefined}
      data-state={state}
      className={`flex size-full items-center gap-2 border border-edge px-3 hover:border-ink aria-[current]:outline-2 aria-[current]:outline-ink ${SHAPES[kind]} ${STATES[state ?? "ok"].tint}`}
    >
      {state ? <StateIcon state={state} /> : <Shuffle className="size-3.5 shrink-0 text-muted" />}
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{name}</span>
        <span className="block truncate text-xs text-soft tabular-nums">{factsOf(node)}</span>
      </span>
      {hidden > 0 && (
        <span className="text-xs text-soft" title={`${plural(hidden, "more neighbour")}: choose it to see them`}>
          +{count(hidden)}
        </span>
      )}
    </Link>
  );
}

export function Picture({ map }: { map: ClusterMap }) {
  const { cluster, focus, nodes, edges } = map;
  const { width, height, centres, lines } = placeGraph(map);
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // A phone shows little more than one column.
    const first = ["[aria-current]", "[data-state=critical]", "[data-state=warning]"].map((mark) => frame.current?.querySelector(mark));
    first.find(Boolean)?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [focus]);
  return (
    <div ref={frame} role="group" aria-label="Map" tabIndex={0} className="overflow-auto -outline-offset-2">
      <div className="relative mx-auto" style={{ width, height }}>
        <svg aria-hidden width={width} height={height} className="absolute fill-none stroke-muted">
          <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto">
            <path d="M0 0L8 4L0 8z" className="fill-muted stroke-none" />
          </marker>
          {lines.map(({ path }, index) => (
            <path key={index} d={path} markerEnd="url(#arrow)" strokeDasharray={DASHES[edges[index]?.kind ?? "binding"]} />
          ))}
        </svg>
        {lines.map(({ middle: { x, y } }, index) => {
          const perSecond = edges[index]?.perSecond ?? null;
          return (
            perSecond !== null && (
              <span
                key={index}
                className="absolute -translate-1/2 bg-surface px-1 text-xs text-soft tabular-nums"
                style={{ left: x, top: y }}
              >
                {rate(perSecond)}
              </span>
            )
          );
        })}
        {nodes.map((node) => (
          <div
            key={node.id}
            className="absolute -translate-1/2"
            style={{ ...BOX, left: centres.get(node.id)?.x, top: centres.get(node.id)?.y }}
          >
            <Box node={node} cluster={cluster} isFocus={node.id === focus} />
          </div>
        ))}
      </div>
    </div>
  );
}
