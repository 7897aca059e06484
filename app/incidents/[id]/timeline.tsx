import { BellOff, Dot, GitCommitHorizontal, MessageSquare, Send, UserCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { TimelineItem } from "@/app/api/v1/incidents/[id]/detail";
import { Moment } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { StateIcon } from "@/app/ui/state";

const MARKS: Record<TimelineItem["kind"], ReactNode> = {
  critical: <StateIcon state="critical" />,
  warning: <StateIcon state="warning" />,
  recovered: <StateIcon state="ok" labelled={false} />,
  unsent: <StateIcon state="pending" labelled={false} />,
  changed: <Dot className="size-4" />,
  change: <GitCommitHorizontal className="size-4" />,
  acknowledged: <UserCheck className="size-3.5" />,
  note: <MessageSquare className="size-3.5" />,
  silence: <BellOff className="size-3.5" />,
  sent: <Send className="size-3.5" />,
};

export function Timeline({ timeline }: { timeline: TimelineItem[] }) {
  const notified = timeline.some(({ kind }) => kind === "sent" || kind === "unsent");
  return (
    <Panel title="Timeline" note={!notified && "No receiver has been notified"}>
      <ol>
        {timeline.map(({ at, kind, text, detail, until }, index) => (
          <li key={index} className="group relative flex gap-3 pb-3 last:pb-0">
            <span className="absolute top-5 bottom-0 left-2 border-l group-last:hidden" />
            <span className="flex h-5 w-4 shrink-0 items-center justify-center text-muted">{MARKS[kind]}</span>
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="flex flex-wrap justify-between gap-x-4">
                <span className={kind === "sent" ? "text-soft" : "font-medium"}>
                  {text}
                  {until && (
                    <>
                      , until <Moment at={until} />
                    </>
                  )}
                </span>
                <span className="text-xs/5 text-muted">
                  <Moment at={at} />
                </span>
              </p>
              {detail && <p className="text-xs/5 text-muted">{detail}</p>}
            </div>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
