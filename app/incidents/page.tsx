"use client";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { IncidentFacets, IncidentList } from "@/app/api/v1/incidents/item";
import { useStatus } from "@/app/shell/use-status";
import { parseAsPage } from "@/app/ui/address";
import { Segmented } from "@/app/ui/controls";
import { Filters } from "@/app/ui/filters";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import { PAGE_SIZE, Pager, offsetOf } from "@/app/ui/pager";
import { plural } from "@/lib/text/quantities";
import { IncidentTable } from "./table";

const STATUSES = [
  { value: "all", label: "All" },
  { value: "open", label: "Open" },
  { value: "ended", label: "Ended" },
] as const;

const text = parseAsString.withDefault("");
const VIEW = {
  status: parseAsStringLiteral(STATUSES.map(({ value }) => value)).withDefault("all"),
  search: text,
  cluster: text,
  team: text,
  service: text,
  vhost: text,
  rule: text,
  page: parseAsPage,
};

export default function Incidents() {
  const [{ status, page, ...filters }, setView] = useQueryStates(VIEW, { history: "push" });
  const incidents = useLive<IncidentList>("incidents", { status, ...filters, limit: PAGE_SIZE, offset: offsetOf(page) });
  const facets = useLive<IncidentFacets>("incidents/facets", {}, { refreshMs: 30_000 }).data;
  const choices = { cluster: useStatus().clusters.map(({ name }) => name), ...facets };
  const narrowed = Object.values(filters).some(Boolean);
  const statuses = (
    <Segmented label="Status" value={status} options={STATUSES} onChange={(value) => void setView({ status: value, page: 1 })} />
  );
  return (
    <Page title="Incidents" actions={statuses}>
      <Filters
        what="incidents"
        placeholder="Search by name or words"
        keys={["cluster", "team", "service", "vhost", "rule"]}
        values={filters}
        choices={choices}
        onChange={(changed) => void setView({ ...changed, page: 1 }, { history: "replace" })}
        onReset={narrowed ? () => void setView(null) : undefined}
      />
      <Loaded query={incidents}>
        {({ total, items }) => (
          <Panel
            flush
            title={plural(total, status === "all" ? "incident" : `${status} incident`)}
            note={total > 1 && (status === "open" ? "Critical first" : "Newest first")}
          >
            {total > 0 ? (
              <IncidentTable incidents={items} />
            ) : (
              <Empty title={narrowed ? "No incident matches" : "Nothing here"}>
                {narrowed
                  ? "Try fewer words, or reset the filters."
                  : "An incident opens when a rule fires, and stays on record after it ends."}
              </Empty>
            )}
            <Pager page={page} total={total} onPage={(next) => void setView({ page: next }, { scroll: true })} />
          </Panel>
        )}
      </Loaded>
    </Page>
  );
}
