/** What to read of a large cluster in one poll, within what that may cost the broker. */
import { HEALTHY_WAIT_MS } from "@/lib/rabbitmq/management/schedule/budget";
import { PAGE_SIZE } from "@/lib/rabbitmq/management/replies/lists";
import type { HotQueue } from "./hot-set";
import type { NamePattern } from "./name-pattern";

export interface Plan {
  byName: HotQueue[];
  /** Read in one page of the list, filtered by `pattern`. */
  inPage: HotQueue[];
  pattern: string | null;
  /** Too many are busy to be read one by one, so only sweeps can keep up with them. */
  isCrowded: boolean;
}

/** The broker's CPU time, as measured on RabbitMQ 4.2. Even a request for one queue scans every consumer that there is. */
const singleMs = (queues: number): number => 0.5 + queues * 0.0002;
const pageMs = (queues: number, { source, matches }: NamePattern): number => queues * (0.009 + 0.000047 * source.length) + 0.45 * matches;

/** The broker CPU time that a poll may spend on healthy queues, and its limits for all queues. */
const USUAL_BUDGET_MS = 125;
const MOST_REQUESTS = 300;
const mostMs = (queues: number): number => Math.max(750, queues * 0.02);

/** A healthy queue may miss three polls while its consumers' channels show that they keep up. */
const KEEPING_UP_WAIT_MS = 17_500;
/** A page reads the whole hot set at every poll, which is worth this much broker time whenever requests by name cannot. */
const PAGE_WORTH_MS = 250;
/** Only a request by name lists a queue's consumers, so this many of the highest priority get one even if a page could hold them. */
const ALWAYS_BY_NAME = 30;
/** Room for queues that are new since the last sweep, or that differ from a wanted one only in case. */
const MOST_IN_PAGE = PAGE_SIZE - 50;

export interface PlanOptions {
  /** How many queues the cluster has. */
  queues: number;
  /** The part of the budget that the broker can bear at present. */
  share: number;
  /** A listing is due, in which no busy queue may be missing. */
  wantsAll: boolean;
  keepsUp(key: string): boolean;
  findPattern(names: string[]): NamePattern | null;
}

export function planReads(ranked: HotQueue[], { queues, share, wantsAll, keepsUp, findPattern }: PlanOptions): Plan {
  const budgetMs = share * mostMs(queues);
  const affordable = Math.ceil(Math.min(share * MOST_REQUESTS, budgetMs / singleMs(queues)));
  const urgent = ranked.filter(({ priority }) => priority === "troubled" || priority === "stale");
  const isCrowded = ranked.filter(({ priority }) => priority !== "stale" && priority !== "idle").length > affordable;

  const isDue = ({ key, priority, readAt }: HotQueue): boolean =>
    priority !== "idle" &&
    (priority !== "healthy" || wantsAll || Date.now() - readAt > (keepsUp(key) ? KEEPING_UP_WAIT_MS : HEALTHY_WAIT_MS));
  const due = ranked.filter(isDue);
  const spare = ranked.filter((hot) => !isDue(hot)).sort((a, b) => a.readAt - b.readAt);
  const usual = [...due, ...spare].slice(0, Math.min(affordable, Math.max(due.length, (share * USUAL_BUDGET_MS) / singleMs(queues))));

  const named = urgent.slice(0, ALWAYS_BY_NAME);
  const inPage = ranked.slice(named.length);
  const leftOutMs = usual.length < ranked.length ? PAGE_WORTH_MS : 0;
  const worthMs = Math.min(budgetMs, Math.max(leftOutMs, (Math.max(usual.length, due.length) - named.length) * singleMs(queues)));
  const mayPay = inPage.length <= MOST_IN_PAGE && pageMs(queues, { source: "", matches: inPage.length }) <= worthMs;
  const found = mayPay ? findPattern(inPage.map(({ queue }) => queue.name)) : null;
  if (found && found.matches <= MOST_IN_PAGE && pageMs(queues, found) <= worthMs) {
    return { byName: named, inPage, pattern: found.source, isCrowded: false };
  }
  return { byName: isCrowded ? urgent.slice(0, affordable / 2) : usual, inPage: [], pattern: null, isCrowded };
}
