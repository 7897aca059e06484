"use client";
import { parseAsInteger, parseAsString, useQueryStates } from "nuqs";
import type { ServiceItem, ServiceList } from "@/app/api/v1/services/list";
import { useStatus } from "@/app/shell/use-status";
import { Ago, Figure } from "@/app/ui/figures";
import { Page, Panel } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import { PAGE_SIZE, Pager, offsetOf } from "@/app/ui/pager";
import { StateIcon } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import { servicePath } from "@/lib/text/links";
import { plural, rate } from "@/lib/text/quantities";

function Name({ service }: { service: ServiceItem }) {
  const { clusters } = useStatus();
  return (
    <Link href={servicePath(service)} data-row title={service.name} className="group flex items-center gap-2 py-1">
      <StateIcon state={service.state} />
      <span className="min-w-0 items-baseline gap-2 sm:flex">
        <span className="block max-w-full shrink-0 truncate font-medium group-hover:underline">{service.name}</span>
        <span className="block truncate text-xs text-muted">
          {[clusters.length > 1 && service.cluster, service.team].filter(Boolean).join(" · ")}{" "}
          {service.leftAt !== null && (
            <>
              left <Ago at={service.leftAt} />
            </>
          )}
        </span>
      </span>
    </Link>
  );
}

const COLUMNS: Column<ServiceItem>[] = [
  { header: "Service", grows: true, cell: (service) => <Name service={service} /> },
  { header: "Connections", numeric: true, from: "sm", cell: ({ instanceCount }) => <Figure value={instanceCount} /> },
  { header: "Consumers", numeric: true, from: "lg", cell: ({ consumers }) => <Figure value={consumers} /> },
  { header: "Queues", numeric: true, from: "lg", cell: ({ queueCount }) => <Figure value={queueCount} /> },
  { header: "Waiting", numeric: true, cell: ({ ready }) => <Figure value={ready} /> },
  { header: "Consumes", numeric: true, cell: ({ outPerSecond }) => <Figure value={outPerSecond} word={rate} /> },
  { header: "Publishes", numeric: true, from: "sm", cell: ({ publishPerSecond }) => <Figure value={publishPerSecond} word={rate} /> },
];

export default function Services() {
  const text = parseAsString.withDefault("");
  const [{ page, ...view }, setView] = useQueryStates({ search: text, team: text, page: parseAsInteger.withDefault(1) });
  const services = useLive<ServiceList>("services", { ...view, limit: PAGE_SIZE, offset: offsetOf(page) });
  return (
    <Page title="Services" lead="Connections, grouped by their names and the queues that they consume">
      <search>
        <input
          type="search"
          aria-label="Search services"
          placeholder="Search by name"
          maxLength={255}
          className="control w-full sm:w-64"
          value={view.search}
          onChange={({ target }) => void setView({ search: target.value, page: 1 })}
        />
      </search>
      <Loaded query={services}>
        {({ total, items }) => (
          <Panel flush title={plural(total, "service")} note={total > 1 && "Worst first"}>
            {total > 0 ? (
              <Table label="Services" columns={COLUMNS} rows={items} rowKey={servicePath} />
            ) : (
              <Empty title={view.search || view.team ? "No service matches" : "No services seen"}>
                {view.search ? "Try fewer words." : "They appear here as clients connect. The Status page says if Thump cannot see them."}
              </Empty>
            )}
            <Pager page={page} total={total} onPage={(next) => void setView({ page: next }, { history: "push", scroll: true })} />
          </Panel>
        )}
      </Loaded>
    </Page>
  );
}
