import type { Logger } from "pino";
import type { IncidentEvent } from "@/lib/engine/incidents/incident";
import type { Tick } from "@/lib/engine/step";
import { count } from "@/lib/text/quantities";

const MOST_EVENTS_A_TICK = 20;

function logEvent(log: Logger, { kind, incident: { id, severity, ended, alerts, quiet } }: IncidentEvent): void {
  const [{ rule, diagnosis }] = alerts;
  const fields = { incident: id, rule, event: kind };
  if (ended) log.info(fields, `Ended (${ended.how}): ${diagnosis.title}`);
  // The poll's own line has given the cause already.
  else if (rule === "cluster-unreachable") log.warn(fields, `[${severity}] ${diagnosis.title}`);
  else log[quiet ? "info" : "warn"](fields, `[${quiet ?? severity}] ${diagnosis.title}. ${diagnosis.summary}`);
}

/** Logs what changes in one cluster's ticks: a problem that lasts gets one line. */
export function createEventLogger(log: Logger): (tick: Tick) => void {
  let reachability: string | undefined;
  const blindSpots = new Set<string>();
  return ({ cluster: { problem, overview, blindSpots: spots }, events }) => {
    const seen = problem?.kind ?? "seen";
    if (seen !== reachability) {
      if (problem) log.error(`${problem.message} ${problem.fix}`);
      else log.info(overview ? `Connected to RabbitMQ ${overview.version ?? ""} at ${overview.managementUrl}` : "Connected.");
    }
    reachability = seen;
    for (const { id, message, fix } of spots) {
      if (!blindSpots.has(id)) log.warn(`${message} ${fix}`);
      blindSpots.add(id);
    }
    const news = events.filter(({ kind }) => kind !== "changed");
    for (const event of news.slice(0, MOST_EVENTS_A_TICK)) logEvent(log, event);
    if (news.length > MOST_EVENTS_A_TICK) log.warn(`${count(news.length - MOST_EVENTS_A_TICK)} more incidents changed; see the dashboard.`);
  };
}
