"use client";
import { Plus } from "lucide-react";
import type { SilenceList } from "@/app/api/v1/silences/types";
import { useStatus } from "@/app/shell/use-status";
import { Button, LinkButton } from "@/app/ui/controls";
import { Ago } from "@/app/ui/figures";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive, useSend } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import type { Silence } from "@/lib/engine/notify/silence";

function Row({ silence: { id, match, author, reason, startsAt, endsAt, incident }, over }: { silence: Silence; over?: boolean }) {
  const end = useSend("DELETE", `silences/${id}`);
  const { status } = useStatus();
  // The status may be a few seconds older than a silence that has just begun.
  const upcoming = !over && status && startsAt > status.now + 15_000;
  return (
    <li className="flex items-center gap-4 px-4 py-2.5">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="flex flex-wrap gap-x-4">
          {Object.entries(match).map(([key, globs]) => (
            <span key={key}>
              <span className="text-muted">{key}</span> <span className="font-medium">{globs.join(", ")}</span>
            </span>
          ))}
        </p>
        <p className="text-soft">{reason}</p>
        <p className="text-xs/5 text-muted">
          By {author} ·{" "}
          {upcoming && (
            <>
              starts <Ago future at={startsAt} /> ·{" "}
            </>
          )}
          {over ? "ended" : incident ? "ends with its incident, or at the latest" : "ends"} <Ago future={!over} at={endsAt} />
        </p>
        {end.error && (
          <p role="alert" className="text-critical">
            {end.error.message}
          </p>
        )}
      </div>
      {!over && (
        <Button disabled={end.isPending} onClick={() => end.mutate()}>
          End now
        </Button>
      )}
    </li>
  );
}

export default function Silences() {
  const silences = useLive<SilenceList>("silences");
  return (
    <Page
      title="Silences"
      actions={
        <LinkButton href="/silences/new">
          <Plus /> New silence
        </LinkButton>
      }
    >
      <Loaded query={silences}>
        {({ current, ended }) => (
          <>
            <Panel flush title="In force or to come">
              {current.length === 0 && (
                <Empty title="Nothing is silenced">Silence an incident from its own page, or add a silence before planned work.</Empty>
              )}
              <ul className="divide-y">
                {current.map((silence) => (
                  <Row key={silence.id} silence={silence} />
                ))}
              </ul>
            </Panel>
            {ended.length > 0 && (
              <Panel flush title="Ended">
                <ul className="divide-y">
                  {ended.map((silence) => (
                    <Row key={silence.id} silence={silence} over />
                  ))}
                </ul>
              </Panel>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
