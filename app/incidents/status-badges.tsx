import { BellOff, CalendarCheck, TrendingDown, UserCheck } from "lucide-react";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { Tag } from "@/app/ui/frame";
import type { State } from "@/app/ui/state";

export const stateOf = ({ ended, severity }: Pick<IncidentItem, "ended" | "severity">): State =>
  !ended ? severity : ended.how === "recovered" ? "ok" : "off";

const QUIET = { "already-so": "Already so when Thump connected", observation: "Under observation: nobody is notified" };

/** Who is on an open incident, and why it may be paging nobody. */
export function StatusBadges({ incident }: { incident: IncidentItem }) {
  const { story, acknowledgement, silenced, expectedBy, quiet, ended, alerts } = incident;
  if (ended) return null;
  return (
    <>
      {story.recovering && (
        <Tag>
          <TrendingDown className="inline size-3" /> Recovering
        </Tag>
      )}
      {acknowledgement && (
        <Tag>
          <UserCheck className="inline size-3" /> Acknowledged by {acknowledgement.author}
        </Tag>
      )}
      {silenced && (
        <Tag>
          <BellOff className="inline size-3" /> Silenced
        </Tag>
      )}
      {expectedBy && (
        <Tag>
          <CalendarCheck className="inline size-3" /> Marked as expected by {expectedBy}
        </Tag>
      )}
      {alerts.some((alert) => alert.flapping && !alert.ended) && <Tag>Flapping</Tag>}
      {quiet && <Tag>{QUIET[quiet]}</Tag>}
    </>
  );
}
