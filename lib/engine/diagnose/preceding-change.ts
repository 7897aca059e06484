/** Names the change that came just before a fault. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { type Change, type ChangeKind, bearsOn } from "@/lib/engine/observe/changes/change";
import { RECENT_SECONDS } from "@/lib/engine/observe/changes/log";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { duration } from "@/lib/text/quantities";

/** Consumers that have gone are the fault itself, and more consumers or a purge are what is done about one. */
const NO_CAUSE: readonly ChangeKind[] = ["consumers-gone", "consumers-added", "consumers-started", "purge"];

/** These change what arrives, which does not make consumers leave. */
const OF_ARRIVALS: readonly ChangeKind[] = ["bindings", "publisher-came", "publisher-gone"];

function canExplain({ kind }: Change, { activity: { presence } }: QueueFacts): boolean {
  const haveLeft = presence.absence?.after === "busy";
  return !NO_CAUSE.includes(kind) && !(kind === "consumers-removed" && presence.absence) && !(haveLeft && OF_ARRIVALS.includes(kind));
}

/** A rule breaches some time after the fault began. A backlog or a stall that is under way shows when that was. */
const onsetOf = ({ activity: { stall }, baselines: { backlog }, sample }: QueueFacts, since: number): number =>
  Math.min(since, sample.at - Math.max(stall.seconds, backlog?.seconds ?? 0) * 1000);

/** "It began 40 s after billing-worker's 4 consumers were replaced." A note is preferred, since it says more of the same deploy. */
export function precedingChange(recent: readonly Change[], facts: QueueFacts, since: number): string | null {
  const { queue, services } = facts;
  const onsetAt = onsetOf(facts, since);
  const before = recent.filter((change) => {
    const seconds = (onsetAt - change.at) / 1000;
    // Both times trail reality, and not by the same.
    const justBefore = seconds >= -STATISTICS_LAG_SECONDS && seconds <= RECENT_SECONDS;
    return justBefore && canExplain(change, facts) && bearsOn(change, queue, services);
  });
  const note = before.findLast(({ kind }) => kind === "note");
  const change = before.findLast(({ kind }) => kind !== "note");
  const when = ({ at }: Change): string => {
    const seconds = Math.round((onsetAt - at) / 1000);
    return seconds < STATISTICS_LAG_SECONDS ? "just after" : `${duration(seconds)} after`;
  };
  const words = [change && `${when(change)} ${change.text}`, note && `${when(note)} the note "${note.text}"`].filter(Boolean);
  return words.length > 0 ? `It began ${words.join(", and ")}.` : null;
}
