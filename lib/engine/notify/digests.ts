import { groupBy } from "@/lib/text/grouping";
import type { DigestState } from "./log";
import type { Reason, Report } from "./message";
import type { Due } from "./reason";
import { MOST_AT_ONCE, WINDOW_MS, isRecent, kindOf } from "./storms";
import { defer, takeReport } from "./view";

const kindOfDue = ({ view }: Due): string => kindOf(view.severity, view.firing[0]);

/** Notes which kinds of fault come in numbers. While any does, gives the few faults of other kinds that may go out by themselves. */
function exceptionsIn(state: DigestState, news: Due[], now: number): Due[] {
  const storming = [...groupBy(news, kindOfDue)].filter(([, alike]) => alike.length > MOST_AT_ONCE).map(([kind]) => kind);
  if (state.recoveries.length > MOST_AT_ONCE) storming.push("ended");
  const earlier = state.storms.filter(({ kind, at }) => isRecent(at, now) && !storming.includes(kind));
  state.storms = [...earlier, ...storming.map((kind) => ({ kind, at: now }))];
  state.exceptionsAt = state.exceptionsAt.filter((at) => isRecent(at, now));
  if (state.storms.length === 0) return [];
  const exceptions = news
    .filter((one) => one.reason !== "acknowledged" && !state.storms.some(({ kind }) => kind === kindOfDue(one)))
    .sort((one, other) => Number(other.view.severity === "critical") - Number(one.view.severity === "critical"))
    .slice(0, MOST_AT_ONCE - state.exceptionsAt.length);
  state.exceptionsAt.push(...exceptions.map(() => now));
  return exceptions;
}

/**
 * The messages that people get now, each a list of reports: in a minute, up to three single incidents and two digests, and three
 * faults unlike a storm's. What is left out is due again at the next tick.
 */
export function bundleForPeople(state: DigestState, due: Due[], now: number): Report[][] {
  const having = (...reasons: Reason[]) => due.filter(({ reason }) => reasons.includes(reason));
  const reportsOf = (some: Due[], alone: boolean) => some.map(({ view, reason }) => takeReport(view, reason, alone, now));
  const singly = (some: Due[]) => reportsOf(some, true).map((report) => [report]);
  state.recoveries = state.recoveries.concat(reportsOf(having("ended", "came-and-went"), false));
  state.sentAt = state.sentAt.filter((at) => isRecent(at, now));

  const allNews = due.filter(({ view, reason }) => view.firing.length > 0 && reason !== "updated" && reason !== "already-so");
  const exceptions = exceptionsIn(state, allNews, now);
  const news = allNews.filter((one) => !exceptions.includes(one));
  const waiting = state.recoveries.length + news.length;
  const messages: Report[][] = [];
  if (state.sentAt.length + waiting <= MOST_AT_ONCE) {
    messages.push(...state.recoveries.splice(0).map((report) => [report]), ...singly(news));
  } else if (waiting > 0 && Math.abs(now - state.digestAt) > WINDOW_MS / 2) {
    messages.push([...state.recoveries.splice(0), ...reportsOf(news, waiting === 1)]);
    state.digestAt = now;
  } else {
    for (const { view } of news) defer(view, now);
  }

  const alreadySo = having("already-so");
  if (alreadySo.length > 0 && state.sentAt.length + messages.length < MOST_AT_ONCE) messages.push(reportsOf(alreadySo, false));
  state.sentAt.push(...messages.map(() => now));
  return [...singly(exceptions), ...messages, ...singly(having("updated"))];
}
