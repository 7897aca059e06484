import { quantile } from "@/tests/bench/quantile";
import { DAY, type Fault, type Life, type SeenIncident } from "./live";

const HARMFUL_WAIT_SECONDS = 300;
const HARMFUL_FAILURES = 20;
const WEEK = 7 * DAY;

export interface ScoredFault extends Fault {
  queue: string;
  harmful: boolean;
  /** From the first message that it affected to the first alert; Infinity if none came while it lasted. */
  seconds: number;
  cause: string | undefined;
}

export interface UncausedIncident extends SeenIncident {
  queue: string;
  /** No message waited two minutes. */
  needless: boolean;
}

function scoreFault(fault: Fault, { plan, longWaits, incidents }: Life): ScoredFault {
  const during = (at: number) => at > fault.from && at <= fault.to;
  const incident = incidents.find(({ firedAt }) => firedAt.some(during));
  const waited = longWaits.some(
    ({ from, to, longestSeconds }) => from < fault.to && to > fault.from && longestSeconds >= HARMFUL_WAIT_SECONDS,
  );
  return {
    ...fault,
    queue: plan.name,
    harmful: waited || fault.failed >= HARMFUL_FAILURES,
    seconds: Math.min(...(incident?.firedAt.filter(during) ?? [])) - (fault.bitAt ?? fault.from),
    cause: incident?.cause,
  };
}

function uncausedIn({ plan, faults, longWaits, incidents }: Life): UncausedIncident[] {
  return incidents
    .filter(({ openedAt }) => !faults.some(({ from, clearedAt }) => openedAt > from && openedAt <= (clearedAt ?? Infinity)))
    .map((incident) => ({
      ...incident,
      queue: plan.name,
      needless: !longWaits.some(({ from, to }) => from <= incident.endedAt && to >= incident.openedAt - 30),
    }));
}

export function scoreLives(lives: Life[], days: number) {
  const faults = lives.flatMap((life) => life.faults.map((fault) => scoreFault(fault, life)));
  const uncaused = lives.flatMap(uncausedIn);
  const harmful = faults.filter((fault) => fault.harmful);
  const seconds = harmful.map((fault) => fault.seconds);
  const needless = uncaused.filter((incident) => incident.needless);
  const early = needless.filter(({ openedAt }) => openedAt < WEEK).length;
  return {
    faults,
    uncaused,
    harmful: harmful.length,
    missed: seconds.filter((each) => each === Infinity).length,
    medianSeconds: quantile(seconds, 0.5),
    ninetiethSeconds: quantile(seconds, 0.9),
    /** For each queue, and after the first week for each queue and week. */
    needlessInFirstWeek: early / lives.length,
    needlessLater: days > 7 ? (needless.length - early) / lives.length / (days / 7 - 1) : 0,
    needlessCritical: needless.filter(({ severity }) => severity === "critical").length,
    uncausedPerWeek: uncaused.length / lives.length / (days / 7),
  };
}

export type Score = ReturnType<typeof scoreLives>;

/** The most that each figure may be. */
export const TARGETS = [
  { figure: "missed", label: "Harmful faults missed", most: 0 },
  { figure: "medianSeconds", label: "Median time to catch, s", most: 30 },
  { figure: "ninetiethSeconds", label: "90th percentile, s", most: 200 },
  { figure: "needlessInFirstWeek", label: "Needless alerts a queue, first week", most: 0.25 },
  { figure: "needlessLater", label: "Needless alerts a queue-week, later", most: 0.03 },
  { figure: "needlessCritical", label: "Needless alerts that were critical", most: 0 },
  { figure: "uncausedPerWeek", label: "Incidents with no fault, a queue-week", most: 0.4 },
] as const;
