"use client";
import { Fragment, type ReactNode } from "react";
import type { Survey } from "@/app/api/v1/coverage/survey";
import { Link } from "@/app/ui/link";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import type { Gap, TeamGaps } from "@/lib/coverage/gaps";
import { queuePath } from "@/lib/text/links";
import { nameInVhost } from "@/lib/text/names";
import { count, plural } from "@/lib/text/quantities";
import { Outcome, Reason } from "./outcome";

const MOST_NAMED = 6;
/** A few queues are played in a moment, and their answer should not wait for the usual refresh. */
const REFRESH_MS = { playing: 250, done: 10_000 };

/** Shows how far the survey has come, and then what it found. */
export function Surveyed({ team, children }: { team: string; children(teams: TeamGaps[], survey: Survey): ReactNode }) {
  const query = useLive<Survey>(
    "coverage",
    { team },
    { refreshMs: (latest) => (latest?.teams === null ? REFRESH_MS.playing : REFRESH_MS.done) },
  );
  return (
    <Loaded query={query}>
      {(survey) =>
        survey.teams ? (
          children(survey.teams, survey)
        ) : (
          <label aria-busy className="flex flex-col gap-2 p-4 text-soft">
            Playing faults: {count(survey.done)} of {plural(survey.total, "queue")}
            <progress className="w-full accent-ink" value={survey.done} max={survey.total} />
          </label>
        )
      }
    </Loaded>
  );
}

function GapRow({ gap }: { gap: Gap }) {
  const { title, queues } = gap;
  return (
    <li className="flex flex-col gap-1.5 px-4 py-3">
      <div className="flex flex-wrap items-center gap-2">
        <Outcome {...gap} isGap />
        <span className="font-medium first-letter:uppercase">{title}</span>
      </div>
      <p className="wrap-anywhere">
        {queues.slice(0, MOST_NAMED).map((queue, index) => (
          <Fragment key={queuePath(queue)}>
            {index > 0 && ", "}
            <Link href={queuePath(queue)} className="link">
              {nameInVhost(queue.name, queue.vhost)}
            </Link>
          </Fragment>
        ))}
        {queues.length > MOST_NAMED && ` and ${count(queues.length - MOST_NAMED)} more`}
      </p>
      <Reason why={gap.why} fixes={gap.fixes.slice(0, MOST_NAMED)} />
    </li>
  );
}

export function GapList({ gaps }: { gaps: Gap[] }) {
  if (gaps.length === 0) return <Empty title="No gaps">Somebody would hear of every fault that was played.</Empty>;
  return (
    <ul className="divide-y">
      {gaps.map((gap, index) => (
        <GapRow key={index} gap={gap} />
      ))}
    </ul>
  );
}
