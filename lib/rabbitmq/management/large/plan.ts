/** What to read of a large cluster in one poll, within what that may cost the broker. */
import { CALM_WAIT_MS } from "@/lib/rabbitmq/management/schedule/budget";
import { PAGE_SIZE } from "@/lib/rabbitmq/management/replies/lists";
import type { Followed } from "./hot-set";
import type { NamePattern } from "./name-pattern";

export interface Plan {
  byName: Followed[];
  /** Read in one page of the list, filtered by `pattern`. */
  inPage: Followed[];
  pattern: string | null;
  /** Too many are busy to be read one by one, so only sweeps can keep up with them. */
  isCrowded: boolean;
}

/** The broker's CPU time, as measured on RabbitMQ 4.2. Even a request for one queue scans every consumer that there is. */
const singleMs = (queues: number): number => 0.5 + queues * 0.0002;
const pageMs = (queues: number, { source, matches }: NamePattern): number => queues * (0.009 + 0.000047 * source.length) + 0.45 * matches;

/** What a poll may spend on queues that are fine, and what it may spend at most. */
const COMFORTABLE_MS = 125;
const MOST_REQUESTS = 300;
const mostMs = (queues: number): number => Math.max(750, queues * 0.02);

/** A calm queue may miss three polls while its consumers' channels vouch for it at each. */
const VOUCHED_WAIT_MS = 17_500;
/** A page reads every queue at every poll, which is worth paying this much for in any case. */
const PAGE_WORTH_MS = 250;
/** Only a request by name tells who the consumers are, so the most pressing get one although a page could hold them. */
const ALWAYS_BY_NAME = 30;
/** Room for queues that are new since the last sweep, or that differ from a wanted one only in case. */
const MOST_IN_PAGE = PAGE_SIZE - 50;

export interface Means {
  /** How many queues the cluster has. */
  queues: number;
  /** The part of the budget that the broker can bear at present. */
  share: number;
  /** A listing is due, in which no busy queue may be missing. */
  wantsAll: boolean;
  isVouchedFor(key: string): boolean;
  findPattern(names: string[]): NamePattern | null;
}

export function planReads(ranked: Followed[], { queues, share, wantsAll, isVouchedFor, findPattern }: Means): Plan {
  const budgetMs = share * mostMs(queues);
  const affordable = Math.ceil(Math.min(share * MOST_REQUESTS, budgetMs / singleMs(queues)));
  const pressing = ranked.filter(({ standing }) => standing === "troubled" || standing === "doubtful");
  const isCrowded = ranked.filter(({ standing }) => standing !== "doubtful" && standing !== "resting").length > affordable;

  const isDue = ({ key, standing, readAt }: Followed): boolean =>
    standing !== "resting" &&
    (standing !== "calm" || wantsAll || Date.now() - readAt > (isVouchedFor(key) ? VOUCHED_WAIT_MS : CALM_WAIT_MS));
  const due = ranked.filter(isDue);
  const spare = ranked.filter((followed) => !isDue(followed)).sort((a, b) => a.readAt - b.readAt);
  const usual = [...due, ...spare].slice(0, Math.min(affordable, Math.max(due.length, (share * COMFORTABLE_MS) / singleMs(queues))));

  const named = pressing.slice(0, ALWAYS_BY_NAME);
  const inPage = ranked.slice(named.length);
  const leftOutMs = usual.length < ranked.length ? PAGE_WORTH_MS : 0;
  const worthMs = Math.min(budgetMs, Math.max(leftOutMs, (Math.max(usual.length, due.length) - named.length) * singleMs(queues)));
  const mayPay = inPage.length <= MOST_IN_PAGE && pageMs(queues, { source: "", matches: inPage.length }) <= worthMs;
  const found = mayPay ? findPattern(inPage.map(({ queue }) => queue.name)) : null;
  if (found && found.matches <= MOST_IN_PAGE && pageMs(queues, found) <= worthMs) {
    return { byName: named, inPage, pattern: found.source, isCrowded: false };
  }
  return { byName: isCrowded ? pressing.slice(0, affordable / 2) : usual, inPage: [], pattern: null, isCrowded };
}
