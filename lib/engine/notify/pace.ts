import type { Reason, Report } from "./message";
import type { Pace } from "./state";
import { type View, owe, tell } from "./view";

/** Three messages and two digests: at most five a minute. */
const WINDOW_MS = 60_000;
const SINGLES = 3;
const DIGEST_EVERY_MS = 30_000;

export interface Due {
  view: View;
  reason: Reason;
}

/** The messages that people get now, each a list of reports. What is left out stays due, and is asked for again next tick. */
export function paceForPeople(pace: Pace, due: Due[], now: number): Report[][] {
  const having = (...reasons: Reason[]) => due.filter(({ reason }) => reasons.includes(reason));
  const told = (some: Due[], alone: boolean) => some.map(({ view, reason }) => tell(view, reason, alone, now));
  const news = due.filter(({ view, reason }) => view.firing.length > 0 && reason !== "updated" && reason !== "already-so");
  pace.recoveries.push(...told(having("ended", "came-and-went"), false));
  // Distances are absolute, so that a clock which is put back holds nothing up.
  pace.sentAt = pace.sentAt.filter((at) => Math.abs(now - at) <= WINDOW_MS);

  const waiting = pace.recoveries.length + news.length;
  const messages: Report[][] = [];
  if (pace.sentAt.length + waiting <= SINGLES) {
    messages.push(...[...pace.recoveries.splice(0), ...told(news, true)].map((report) => [report]));
  } else if (waiting > 0 && Math.abs(now - pace.digestAt) > DIGEST_EVERY_MS) {
    messages.push([...pace.recoveries.splice(0), ...told(news, waiting === 1)]);
    pace.digestAt = now;
  } else {
    for (const { view } of news) owe(view, now);
  }

  const alreadySo = having("already-so");
  if (alreadySo.length > 0 && pace.sentAt.length + messages.length < SINGLES) messages.push(told(alreadySo, false));
  pace.sentAt.push(...messages.map(() => now));
  return [...messages, ...told(having("updated"), true).map((edit) => [edit])];
}
