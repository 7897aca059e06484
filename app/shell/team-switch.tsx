"use client";
import { parseAsString, useQueryStates } from "nuqs";
import { Select } from "@/app/ui/controls";
import { useLive } from "@/app/ui/live";
import { ALL_TEAMS } from "@/lib/config/user-roles";
import type { QueueFacets } from "@/lib/store/views/counts";
import { useTeam } from "./team";
import { useStatus } from "./use-status";

const ADDRESS = { team: parseAsString, page: parseAsString };

/** The user's own teams come first. */
export function TeamSwitch() {
  const team = useTeam();
  const [, setAddress] = useQueryStates(ADDRESS, { history: "push" });
  const own = useStatus().status?.user.teams.filter((name) => name !== ALL_TEAMS) ?? [];
  const known = useLive<QueueFacets>("queues/facets", {}, { refreshMs: 30_000 }).data?.team ?? [];
  const teams = [...new Set([...own, ...known, team])].filter(Boolean);
  if (teams.length === 0) return null;
  const options = [
    { value: "", label: "All teams" },
    ...teams.map((value) => ({ value, label: own.includes(value) ? `My team: ${value}` : value })),
  ];
  return (
    <div className="mb-3 grid">
      <Select label="Show only" value={team} options={options} onChange={(value) => void setAddress({ team: value || null, page: null })} />
    </div>
  );
}
