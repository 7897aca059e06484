/** Sends the weekly reports that the config asks for. They are worked out in a thread, so they delay no poll. */
import { linkBase } from "@/alerts/delivery/send";
import { AnalysisThread } from "@/lib/analysis/thread";
import type { ReportSchedule } from "@/lib/config/reports";
import { type Gap, allGaps, gapsByTeam } from "@/lib/coverage/gaps";
import { MOST_SURVEYED, selectQueues } from "@/lib/coverage/selection";
import { clockTime } from "@/lib/replay/span";
import { dueAt } from "@/lib/report/schedule";
import { summarise } from "@/lib/report/wording";
import type { Lease } from "@/lib/store/leases/lease";
import { lastReportAt, saveReportAt } from "@/lib/store/sent-reports";
import { reportPath } from "@/lib/text/links";
import type { WorkerContext } from "./job";

const NOTICE_ID = "weekly-report";
const RETRY_MS = 10 * 60_000;

/** Gives the function to call at each tick. */
export function weeklyReports(lease: Lease, { config, delivery, log }: WorkerContext): () => void {
  // The thread is built one folder above the commands and their shared chunks.
  const thread = new AnalysisThread(new URL("../analysis-thread.js", import.meta.url));
  const handled = new Set<string>();
  let restUntil = 0;

  async function gapsOf(team: string | undefined): Promise<Gap[]> {
    const queues = (await selectQueues(lease.db, { team })).slice(0, MOST_SURVEYED);
    return allGaps(gapsByTeam(await thread.ask("coverage", queues)));
  }

  async function send({ team, to: receivers }: ReportSchedule, due: number): Promise<void> {
    const id = JSON.stringify([team, receivers]);
    if ((await lastReportAt(lease.db, id)) >= due) return;
    const summary = summarise(await thread.ask("report", { team, to: due }), await gapsOf(team).catch(() => null));
    if (!lease.allowsSending()) throw new Error("this worker is no longer the one that sends.");
    await saveReportAt(lease.db, id, due);
    const whose = team ?? "all teams";
    const nextStep = `Read it all at ${linkBase(config())}${reportPath(team, due)}`;
    const notice = { id: NOTICE_ID, about: `${whose}, ${clockTime(due)}`, title: `The week of ${whose}`, summary, nextStep };
    delivery.event({ ...notice, severity: "info" }, ({ name }) => receivers.includes(name));
  }

  /** People get no end of a report, so the outbox would keep each one open for good. */
  function forgetDelivered(): void {
    const { outbox } = delivery.notices;
    for (const entry of outbox.entries.values()) {
      const isSent = entry.delivered?.alerts[0].rule === NOTICE_ID && entry.pending.length === 0;
      if (isSent && delivery.recipients().some(({ name, capabilities }) => name === entry.receiver && capabilities.people))
        outbox.drop(entry, Date.now());
    }
  }

  async function sendDue(): Promise<void> {
    forgetDelivered();
    for (const schedule of config().policy.reports ?? []) {
      const due = dueAt(schedule, Date.now());
      const key = JSON.stringify([schedule, due]);
      if (due === null || handled.has(key)) continue;
      await send(schedule, due);
      handled.add(key);
    }
  }

  return () => {
    if (Date.now() < restUntil) return;
    restUntil = Infinity;
    sendDue().then(
      () => (restUntil = 0),
      (error: Error) => {
        log.warn(`Could not write a weekly report, and will try again: ${error.message}`);
        restUntil = Date.now() + RETRY_MS;
      },
    );
  };
}
