"use client";
import { useTeam } from "@/app/shell/team";
import { Ago } from "@/app/ui/figures";
import { Page, Panel } from "@/app/ui/frame";
import { Empty } from "@/app/ui/notice";
import { list, plural } from "@/lib/text/quantities";
import { GapList, Surveyed } from "./gaps";

export default function Coverage() {
  return (
    <Page
      title="Coverage"
      lead="The faults that nobody would hear of, found by playing each on every queue's present traffic. Nothing is sent."
    >
      <Surveyed team={useTeam()}>
        {(teams, { at, leftOut, notPlayed }) => (
          <div className="flex flex-col gap-4">
            {teams.length === 0 && <Empty title="No queue to play faults on">A queue is played once it has consumers or traffic.</Empty>}
            {teams.map(({ team, queueCount, gaps }) => (
              <Panel key={team} flush title={team ?? "No team"} note={`${plural(gaps.length, "gap")} on ${plural(queueCount, "queue")}`}>
                <GapList gaps={gaps} />
              </Panel>
            ))}
            <p className="text-xs text-muted wrap-anywhere">
              Played <Ago at={at} />.{notPlayed.length > 0 && ` Not played, for an open alert or missing figures: ${list(notPlayed, 10)}.`}
              {leftOut > 0 &&
                ` The ${plural(leftOut, "queue")} with the least traffic were left out: choose a team, or run thump coverage.`}
            </p>
          </div>
        )}
      </Surveyed>
    </Page>
  );
}
