/** What a change to the config costs in pages. */
import type { Policy } from "@/lib/config/policy";
import type { QueueRef } from "@/lib/store/rows/ids";
import { duration } from "@/lib/text/quantities";
import type { FaultId } from "./faults";
import type { Notification } from "./play";
import { type QueueCoverage, describeOutcome } from "./result";

export interface Regression extends QueueRef {
  /** Whose queue it was before the change. */
  team: string | null;
  fault: FaultId;
  kind: "lost" | "slower";
  before: Notification;
  after: Notification | null;
  text: string;
}

const SLOWER = 1.5;

/** `before` and `after` are the same queues in the same order. A receiver that `policy` no longer has may have been renamed. */
export function regressions(before: QueueCoverage[], after: QueueCoverage[], oldPolicy: Policy, policy: Policy): Regression[] {
  const has = ({ receivers }: Policy, receiver: string): boolean => receivers.some(({ name }) => name === receiver);
  const succeeds = (old: Notification, { receiver, pages, severity }: Notification): boolean =>
    receiver === old.receiver ? pages || severity === "critical" : pages && !has(policy, old.receiver) && !has(oldPolicy, receiver);

  return before.flatMap(({ cluster, vhost, name, team, faults }, index) =>
    faults.flatMap(({ fault, title, notifications }) => {
      const now = after[index]?.faults.find((other) => other.fault === fault);
      const pages = notifications.filter(({ pages }) => pages);
      const firsts = pages.filter((page) => pages.find(({ receiver }) => receiver === page.receiver) === page);
      return firsts.flatMap((old): Regression[] => {
        const successor = now?.notifications.find((one) => succeeds(old, one)) ?? null;
        // A page that came near the end of what is played may have moved only just past it.
        const soonestSeconds = successor?.afterSeconds ?? (old.escalated ? Infinity : (after[index]?.horizonSeconds ?? Infinity));
        if (soonestSeconds < SLOWER * old.afterSeconds) return [];
        const was = `${name}, ${title}: ${old.receiver} was paged after ${duration(old.afterSeconds)}`;
        const text = successor
          ? `${was}, now after ${duration(successor.afterSeconds)}.`
          : `${was}. Now ${now ? describeOutcome(now) : "never."}`;
        return [{ cluster, vhost, name, team, fault, kind: successor ? "slower" : "lost", before: old, after: successor, text }];
      });
    }),
  );
}
