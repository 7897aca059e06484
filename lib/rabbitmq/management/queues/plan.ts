/** How one poll reads the queues that have changed: by name or in the whole list, whichever costs the broker less. */
import { COST_MS, isCheap, isRoundDue } from "@/lib/rabbitmq/management/schedule/budget";
import { type HotQueue, hasBacklog } from "./hot-set";

export interface Plan {
  /** The whole list takes the place of requests by name, but for the urgent ones between two lists. */
  usesList: boolean;
  /** Every queue that has changed is due, and not only the urgent ones. */
  isRound: boolean;
  byName: HotQueue[];
}

/** The most that one poll asks for by name, in requests and in the broker's CPU time. */
const MOST_REQUESTS = 300;
const mostMs = (queues: number): number => Math.max(750, queues * 0.02);

export interface PlanOptions {
  /** How many queues the cluster has. */
  queues: number;
  /** The part of the budget that the broker can bear at present. */
  share: number;
  /** The plugin gives the counts, so the hot set holds only queues that need detail, and none is urgent. */
  usesPlugin: boolean;
  /** When the last round was. */
  roundAt: number;
  hasAlert(key: string): boolean;
}

export function planReads(hot: HotQueue[], { queues, share, usesPlugin, roundAt, hasAlert }: PlanOptions): Plan {
  const [oneMs, listMs] = [COST_MS.byName(queues), COST_MS.list(queues)];
  const most = Math.min(MOST_REQUESTS, mostMs(queues) / oneMs);
  const affordable = Math.ceil(share * most);
  if (!usesPlugin && isCheap(listMs)) return { usesList: true, isRound: true, byName: [] };
  const isUrgent = ({ key, queue, isStale }: HotQueue): boolean => !usesPlugin && (isStale || hasBacklog(queue) || hasAlert(key));
  const urgent = hot.filter(isUrgent);
  const busy = hot.filter(({ isBusy }) => isBusy).length;
  // A round has two polls to finish in. A broker that is too slow for it would be slower still with the list, so `share` plays no part.
  const usesList = hot.length * oneMs > listMs || busy > 2 * most;
  const isRound = isRoundDue(roundAt, Math.min(listMs, usesList ? Infinity : hot.length * oneMs)) || urgent.length * oneMs > listMs;
  if (usesList) return { usesList, isRound, byName: urgent.slice(0, Math.ceil(affordable / 2)) };
  const due = hot.filter((each) => !isUrgent(each) && (isRound || each.readAt < roundAt));
  return { usesList, isRound, byName: [...urgent, ...due].slice(0, affordable) };
}
