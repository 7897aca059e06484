import { alertKey } from "@/lib/engine/incidents/incident";
import type { IncidentOutcome, MessageOutcome, Outcome } from "./outcome";

/** "moved" is at other times; "changed" at the same times, but with another severity or other alerts. */
export type Change<Item> =
  | { change: "added"; before: null; after: Item }
  | { change: "lost"; before: Item; after: null }
  | { change: "moved" | "changed"; before: Item; after: Item };

export interface Difference {
  incidents: Change<IncidentOutcome>[];
  messages: Change<MessageOutcome>[];
}

/** One way to tell that two items are the same thing: they share a key, and fit. */
interface Likeness<Item> {
  keys(item: Item, side: "before" | "after"): string[];
  fit?(before: Item, after: Item): boolean;
}

/** From after to before. Each test of likeness pairs the items that the stricter tests before it left unpaired. */
function pairUp<Item>(before: Item[], after: Item[], likenesses: Likeness<Item>[]): Map<Item, Item> {
  const pairs = new Map<Item, Item>();
  const free = new Set(before);
  for (const { keys, fit = () => true } of likenesses) {
    const byKey = new Map<string, Set<Item>>();
    for (const item of free) for (const key of keys(item, "before")) byKey.set(key, (byKey.get(key) ?? new Set<Item>()).add(item));
    const find = (item: Item): Item | undefined => {
      for (const key of keys(item, "after")) for (const other of byKey.get(key) ?? []) if (fit(other, item)) return other;
    };
    for (const item of after) {
      const partner = pairs.has(item) ? undefined : find(item);
      if (!partner) continue;
      pairs.set(item, partner);
      free.delete(partner);
      for (const key of keys(partner, "before")) byKey.get(key)?.delete(partner);
    }
  }
  return pairs;
}

function changes<Item>(
  before: Item[],
  after: Item[],
  pairs: Map<Item, Item>,
  times: (item: Item) => (number | null)[],
  gist: (item: Item) => string,
): Change<Item>[] {
  const paired = new Set(pairs.values());
  const lost = before.filter((item) => !paired.has(item)).map((item): Change<Item> => ({ change: "lost", before: item, after: null }));
  const others = after.flatMap((item): Change<Item>[] => {
    const earlier = pairs.get(item);
    if (!earlier) return [{ change: "added", before: null, after: item }];
    if (times(earlier).join() !== times(item).join()) return [{ change: "moved", before: earlier, after: item }];
    return gist(earlier) === gist(item) ? [] : [{ change: "changed", before: earlier, after: item }];
  });
  const start = (change: Change<Item>): number => times(itemOf(change))[0] ?? 0;
  return [...lost, ...others].sort((a, b) => start(a) - start(b));
}

/** As it would be, or as it was if it is lost. */
export const itemOf = <Item>(change: Change<Item>): Item => (change.change === "lost" ? change.before : change.after);

const overlap = (a: IncidentOutcome, b: IncidentOutcome): boolean =>
  a.openedAt <= (b.endedAt ?? Infinity) && b.openedAt <= (a.endedAt ?? Infinity);

function incidentGist({ severity, quiet, alerts }: IncidentOutcome): string {
  const each = alerts.map((alert) => [alertKey(alert.rule, alert.subject), alert.severity, alert.firedAt, alert.endedAt].join());
  return [severity, quiet, ...each.sort()].join();
}

/** What a change of config adds, loses and moves. An incident is the same one if it has the same subject at an overlapping time. */
export function compare(before: Outcome, after: Outcome): Difference {
  const incidents = pairUp(before.incidents, after.incidents, [
    { keys: (incident) => [incidentGist(incident)] },
    { keys: ({ alerts }) => alerts.map(({ rule, subject }) => alertKey(rule, subject)), fit: overlap },
    { keys: ({ alerts }) => alerts.map(({ subject }) => alertKey("", subject)), fit: overlap },
  ]);
  const earlierIds = new Map([...incidents].map(([later, earlier]) => [later.id, earlier.id]));
  const about = ({ receiver, reason, incidents: ids }: MessageOutcome, side: "before" | "after"): string[] =>
    ids.flatMap((id) => (side === "before" ? id : earlierIds.get(id)) ?? []).map((id) => JSON.stringify([receiver, reason, id]));
  const messages = pairUp(before.messages, after.messages, [
    { keys: (message, side) => about(message, side).map((key) => key + message.at) },
    { keys: about },
  ]);
  return {
    incidents: changes(before.incidents, after.incidents, incidents, ({ openedAt, endedAt }) => [openedAt, endedAt], incidentGist),
    messages: changes(
      before.messages,
      after.messages,
      messages,
      ({ at }) => [at],
      (message) => message.severity + message.incidents.length,
    ),
  };
}
