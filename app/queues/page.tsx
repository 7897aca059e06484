"use client";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { QueueList } from "@/app/api/v1/queues/item";
import { useStatus } from "@/app/shell/use-status";
import { Unseen } from "@/app/status/unseen";
import { parseAsPage } from "@/app/ui/address";
import { Select } from "@/app/ui/controls";
import { Filters } from "@/app/ui/filters";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import { PAGE_SIZE, Pager, offsetOf } from "@/app/ui/pager";
import { STATES } from "@/app/ui/state";
import { ROLES } from "@/lib/config/policy";
import type { QueueFacets } from "@/lib/store/views/counts";
import { plural } from "@/lib/text/quantities";
import { QueueTable, SORTS, type Sort } from "./table";

const QUEUE_STATES = ["critical", "warning", "pending", "unknown", "ok"] as const;

const text = parseAsString.withDefault("");
const oneOf = (words: readonly string[]) => parseAsStringLiteral(["", ...words]).withDefault("");
const VIEW = {
  search: text,
  cluster: text,
  vhost: text,
  team: text,
  role: oneOf(ROLES),
  state: oneOf(QUEUE_STATES),
  sort: oneOf(SORTS),
  direction: oneOf(["asc", "desc"]),
  page: parseAsPage,
};

const STATE_OPTIONS = QUEUE_STATES.map((value) => ({
  value,
  label: STATES[value].label,
}));

export default function Queues() {
  const [{ page, ...view }, setView] = useQueryStates(VIEW);
  const change = (changed: Partial<typeof view>) => void setView({ ...changed, page: 1 });
  const queues = useLive<QueueList>("queues", { ...view, limit: PAGE_SIZE, offset: offsetOf(page) });
  const facets = useLive<QueueFacets>("queues/facets", {}, { refreshMs: 30_000 }).data;
  const shownClusters = useStatus().clusters.filter(({ name }) => !view.cluster || name === view.cluster);
  const narrowed = Object.values(view).some(Boolean);

  // A header's first click sorts the usual way, the second turns it round, the third goes back to worst first.
  const ascending = view.direction ? view.direction === "asc" : view.sort === "name";
  function onSort(sort: Sort) {
    if (sort !== view.sort) change({ sort, direction: "" });
    else change(view.direction ? { sort: "", direction: "" } : { direction: ascending ? "desc" : "asc" });
  }

  return (
    <Page title="Queues">
      {shownClusters.map((cluster) => (
        <Unseen key={cluster.name} cluster={cluster} />
      ))}
      <Filters
        what="queues"
        placeholder="Search by name"
        keys={["cluster", "vhost", "team", "role"]}
        values={view}
        choices={facets}
        onChange={change}
        onReset={narrowed ? () => void setView(null) : undefined}
      >
        <Select
          label="State"
          value={view.state}
          options={[{ value: "", label: "Any state" }, ...STATE_OPTIONS]}
          onChange={(state) => change({ state })}
        />
      </Filters>
      <Loaded query={queues}>
        {({ total, items }) => (
          <Panel flush title={plural(total, "queue")} note={!view.sort && total > 1 && "Worst first"}>
            {total > 0 ? (
              <QueueTable queues={items} sorting={{ sort: (view.sort || "badness") as Sort, ascending, onSort }} />
            ) : (
              <Empty title={narrowed ? "No queue matches" : "No queues seen"}>
                {narrowed
                  ? "Try fewer words, or reset the filters."
                  : "They appear here as soon as Thump sees them. The Status page says if it cannot."}
              </Empty>
            )}
            <Pager page={page} total={total} onPage={(next) => void setView({ page: next }, { history: "push", scroll: true })} />
          </Panel>
        )}
      </Loaded>
    </Page>
  );
}
