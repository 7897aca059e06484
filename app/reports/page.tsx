"use client";
import { parseAsInteger, useQueryState } from "nuqs";
import { GapList, Surveyed } from "@/app/coverage/gaps";
import { useTeam } from "@/app/shell/team";
import { Button } from "@/app/ui/controls";
import { Moment } from "@/app/ui/figures";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { allGaps } from "@/lib/coverage/gaps";
import type { WeeklyReport } from "@/lib/report/report";
import { hasWeekBefore } from "@/lib/report/wording";
import { Incidents, Limits, Noise, Waits } from "./sections";

export default function Report() {
  const team = useTeam();
  const [to, setTo] = useQueryState("to", parseAsInteger.withOptions({ history: "push" }));
  const query = useLive<WeeklyReport>("report", { team, to }, { refreshMs: false, early: true });
  const week = query.data;
  const lead = week && (
    <>
      <Moment at={week.from} /> to <Moment at={week.to} />
      {week.watchedSince !== null && week.watchedSince > week.from && (
        <>
          . Thump’s history begins <Moment at={week.watchedSince} />.
        </>
      )}
    </>
  );
  const actions = week && (
    <>
      {hasWeekBefore(week) && <Button onClick={() => void setTo(week.from)}>Week before</Button>}
      {to !== null && <Button onClick={() => void setTo(null)}>Last 7 days</Button>}
    </>
  );
  return (
    <Page title={`The week of ${team || "all teams"}`} lead={lead} actions={actions}>
      <Loaded query={query}>
        {(report) => (
          <div className="flex flex-col gap-4">
            <Incidents {...report} />
            <Noise {...report} />
            <Waits {...report} />
            <Limits {...report} />
          </div>
        )}
      </Loaded>
      <Panel flush title="Gaps in coverage" note="As they are now">
        <Surveyed team={team}>{(teams) => <GapList gaps={allGaps(teams)} />}</Surveyed>
      </Panel>
    </Page>
  );
}
