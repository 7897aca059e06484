"use client";
import { Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty } from "@/app/ui/notice";
import type { Role } from "@/lib/config/policy";
import { FAULTS } from "@/lib/coverage/faults";
import { type FaultCoverage, type QueueCoverage, describeNotification, describeTraffic } from "@/lib/coverage/result";
import type { QueueRef } from "@/lib/store/rows/ids";
import { Outcome, Reason } from "./outcome";

const REFRESH_MS = 60_000;

function FaultRow({ fault }: { fault: FaultCoverage }) {
  return (
    <li className="grid items-start gap-x-4 gap-y-1 px-4 py-2.5 max-md:grid-cols-[1fr_auto] md:grid-cols-[11rem_8.5rem_1fr]">
      <span className="font-medium first-letter:uppercase">{fault.title}</span>
      <span>
        <Outcome {...fault} isSerious={FAULTS[fault.fault].stopsWork} />
      </span>
      <div className="flex min-w-0 flex-col gap-1.5 max-md:col-span-2">
        {fault.notifications.length > 0 && <p className="wrap-anywhere">{fault.notifications.map(describeNotification).join("; ")}</p>}
        <Reason why={fault.why} fixes={fault.fix ? [fault.fix] : []} />
      </div>
    </li>
  );
}

/** It takes longest of all on the page, so it is asked for before the queue's role is known. */
export function QueueCoveragePanel({ queue, role }: { queue: QueueRef; role: Role | undefined }) {
  const isWorked = role === "work" || role === "polled";
  const query = useLive<QueueCoverage>("queue/coverage", { ...queue }, { refreshMs: REFRESH_MS, enabled: isWorked || !role, early: true });
  if (!isWorked) return null;
  const note = query.data && !query.data.notPlayed && `Simulated from ${describeTraffic(query.data.traffic)}`;
  return (
    <Panel flush title="Who would hear" note={note}>
      <Loaded query={query}>
        {({ notPlayed, faults }) =>
          notPlayed ? (
            <Empty title="No faults were played">{notPlayed}</Empty>
          ) : (
            <ul className="divide-y">
              {faults.map((fault) => (
                <FaultRow key={fault.fault} fault={fault} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
