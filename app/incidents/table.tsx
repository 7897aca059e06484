"use client";
import { ENDINGS } from "@/app/api/v1/incidents/[id]/detail";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { useStatus } from "@/app/shell/use-status";
import { Moment, roughly } from "@/app/ui/figures";
import { Link } from "@/app/ui/link";
import { STATES, StateBadge, StateIcon } from "@/app/ui/state";
import { type Column, Table } from "@/app/ui/table";
import { incidentPath } from "@/lib/text/links";
import { StatusBadges, stateOf } from "./status-badges";

function Title({ incident }: { incident: IncidentItem }) {
  const { title } = incident.story;
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      <Link href={incidentPath(incident.id)} data-row className="flex min-w-0 items-center gap-2 py-1 font-medium hover:underline">
        <span className="flex @xl:hidden">
          <StateIcon state={stateOf(incident)} />
        </span>
        <span className="wrap-anywhere">{title}</span>
      </Link>
      <StatusBadges incident={incident} />
    </div>
  );
}

export function IncidentTable({ incidents }: { incidents: IncidentItem[] }) {
  const now = useStatus().status?.now;
  const columns: Column<IncidentItem>[] = [
    { header: "Incident", grows: true, cell: (incident) => <Title incident={incident} /> },
    {
      header: "State",
      from: "sm",
      cell: (incident) => <StateBadge state={stateOf(incident)}>{incident.ended && ENDINGS[incident.ended.how]}</StateBadge>,
    },
    { header: "At its worst", from: "xl", cell: ({ severity }) => <span className="text-soft">{STATES[severity].label}</span> },
    { header: "Cluster", from: "lg", cell: ({ cluster }) => <span className="text-soft">{cluster}</span> },
    {
      header: "Opened",
      from: "sm",
      cell: ({ openedAt }) => (
        <span className="text-soft">
          <Moment at={openedAt} />
        </span>
      ),
    },
    { header: "Lasted", numeric: true, cell: ({ openedAt, ended }) => roughly((ended?.at ?? now ?? openedAt) - openedAt) },
  ];
  return <Table label="Incidents" columns={columns} rows={incidents} rowKey={({ id }) => id} />;
}
