"use client";
import { Download, ZoomOut } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import { useMemo } from "react";
import type { QueueDetail } from "@/app/api/v1/queue/detail";
import type { MessagesInSpan } from "@/app/api/v1/queue/messages/messages";
import type { History } from "@/app/api/v1/queue/series/history";
import { Changes } from "@/app/changes/list";
import { useStatus } from "@/app/shell/use-status";
import { parseAsMoment } from "@/app/ui/address";
import { Chart } from "@/app/ui/chart/chart";
import type { Threshold } from "@/app/ui/chart/content";
import { Button, LinkButton, Segmented } from "@/app/ui/controls";
import { Moment } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Loaded, useLive, withParams } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import type { EffectiveRule } from "@/lib/config/effective";
import type { QueueRef } from "@/lib/store/rows/ids";
import { type NamedChart, chartContents } from "./chart-contents";
import { WhereMessagesWent } from "./where-messages-went";

const SHORT_RANGES = ["5m", "15m", "1h"];
const RANGES = [...SHORT_RANGES, "6h", "24h", "7d", "30d", "90d"].map((value) => ({ value, label: value }));
const NARROWEST_ZOOM_MS = 30_000;
const CSV_POINTS = 20_000;

/** A length of time up to now, or a fixed start and, if it does not run to now, an end. */
interface Span {
  range?: string | null;
  from?: number | null;
  to?: number | null;
}

function depthLevels(rules: EffectiveRule[]): Threshold[] {
  const settings = rules.find(({ id, offAt }) => id === "depth" && !offAt)?.settings ?? [];
  return settings.flatMap(({ key, value }) => {
    if (value === null || (key !== "warning" && key !== "critical")) return [];
    return { label: key === "warning" ? "Warning" : "Critical", tone: key, value };
  });
}

const hasData = ({ lines }: NamedChart): boolean => lines.some(({ values }) => values.some((value) => value !== null));

function Grid({ charts, onZoom }: { charts: NamedChart[]; onZoom(from: number, to: number): void }) {
  if (!charts.some(hasData)) return <Empty title="Nothing was measured in this range">Try a longer one.</Empty>;
  return (
    <div className="grid gap-3 md:grid-cols-2">
      {charts.map((chart) => (
        <Panel key={chart.label} title={chart.label}>
          {hasData(chart) ? (
            <Chart {...chart} onZoom={onZoom} />
          ) : (
            <p className="flex items-center justify-center text-muted md:h-44">Nothing to measure</p>
          )}
        </Panel>
      ))}
    </div>
  );
}

interface Props {
  queue: QueueRef;
  /** Left out for a queue that is gone, whose history remains. */
  detail?: QueueDetail;
  /** What to show while the address names no range. */
  initial: Span;
}

export function QueueCharts({ queue, detail, initial }: Props) {
  const [chosen, choose] = useQueryStates({ range: parseAsString, from: parseAsMoment, to: parseAsMoment }, { history: "push" });
  const span: Span = chosen.range || chosen.from ? chosen : initial;
  const params = { ...queue, ...span };
  const refreshMs = span.range && !SHORT_RANGES.includes(span.range) ? 60_000 : 5000;
  const query = useLive<History>("queue/series", params, { refreshMs });
  const messages = useLive<MessagesInSpan>("queue/messages", params, { refreshMs });
  const history = query.data;
  const now = useStatus().status?.now ?? Infinity;
  const live = !span.to;
  const charts = useMemo(
    () => history && chartContents(history, { view: detail?.view ?? null, live, depthLevels: depthLevels(detail?.rules ?? []) }),
    [history, detail, live],
  );

  function zoom(from: number, to: number) {
    const end = Math.round(Math.min(to, now));
    void choose({ range: null, from: Math.max(1, Math.round(Math.min(from, end - NARROWEST_ZOOM_MS))), to: end });
  }
  const zoomOut = ({ from, to }: History) => zoom(from - (to - from) / 2, to + (to - from) / 2);

  return (
    <>
      <div className="mt-1 flex flex-wrap items-center gap-2">
        <Segmented
          label="Time range"
          value={span.range ?? null}
          options={RANGES}
          onChange={(range) => void choose({ range, from: null, to: null })}
        />
        <p className="mr-auto px-1 text-xs text-muted">
          {span.from ? (
            <>
              <Moment at={span.from} /> to {span.to ? <Moment at={history?.to ?? span.to} /> : "now"}
            </>
          ) : (
            <span className="pointer-coarse:hidden">Drag across a chart to zoom</span>
          )}
        </p>
        <div className="flex gap-2">
          <Button disabled={!history} onClick={() => history && zoomOut(history)}>
            <ZoomOut /> Zoom out
          </Button>
          <LinkButton download href={withParams("/api/v1/queue/series", { ...params, format: "csv", points: CSV_POINTS })}>
            <Download /> CSV
          </LinkButton>
        </div>
      </div>
      <Loaded query={query}>{() => charts && <Grid charts={charts} onZoom={zoom} />}</Loaded>
      <Panel title="Where messages went" note="In the range above">
        <Loaded query={messages}>{(loaded) => <WhereMessagesWent {...loaded} />}</Loaded>
      </Panel>
      {history && history.changes.length > 0 && (
        <Panel flush title="What changed" note="Marked ▾ on the charts">
          <Changes changes={history.changes} />
        </Panel>
      )}
    </>
  );
}
