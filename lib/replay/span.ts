import { readQuantity } from "@/lib/config/quantity";

/** Milliseconds since the epoch, both ends included. */
export interface Span {
  from: number;
  to: number;
}

export interface TypedSpan {
  since?: string;
  until?: string;
}

/** A request that the history cannot meet. Its message is fit to show. */
export class HistoryError extends Error {}

export const NO_POLLS = "Thump has no history in that span.";

const DATE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?\s*(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;

/** A time with no zone is UTC, as Thump prints them. */
export function readMoment(name: string, typed: string, end: number): number {
  const [date, zone] = DATE.exec(typed.trim()) ?? [];
  const seconds = readQuantity("duration", typed);
  const at = date ? Date.parse(zone || date.length === 10 ? date : `${date}Z`) : end - Number(seconds) * 1000;
  if (Number.isNaN(at)) throw new HistoryError(`${name} must be a duration such as 7d or 90m, or a time such as 2026-03-01T14:30Z.`);
  return Math.max(0, Math.round(at));
}

/** Durations count back from the end of `whole`, which also supplies what is left out. */
export function readSpan({ since, until }: TypedSpan, whole: Span): Span {
  const from = since === undefined ? whole.from : readMoment("since", since, whole.to);
  const to = until === undefined ? whole.to : Math.min(whole.to, readMoment("until", until, whole.to));
  if (from > to)
    throw new HistoryError("The span ends before it starts: since must be earlier than until, and than the end of the history.");
  return { from, to };
}

/** All that a store keeps in full by default. */
export const lastWeek = (now = Date.now()): Span => ({ from: now - 7 * 86_400_000, to: now });

/** 2026-03-01 14:30:05, in UTC. */
export const clockTime = (at: number): string => new Date(at).toISOString().slice(0, 19).replace("T", " ");
