import { MAINTENANCE } from "./lease";

export interface Member {
  id: string;
  /** Those in its config. */
  clusters: string[];
}

/**
 * Who should hold each of the `needed` leases. Every worker works out the same answer, given the members in the same order.
 * A cluster goes only to a worker that has it in its config, if any does, and moves only to even out the load.
 */
export function allot(needed: readonly string[], members: readonly Member[], holders: ReadonlyMap<string, string>): Map<string, string> {
  const allotted = new Map<string, string>();
  const loads = new Map<string, number>();
  const loadOf = (id: string) => loads.get(id) ?? 0;

  function candidates(name: string): string[] {
    const knowing = members.filter(({ clusters }) => clusters.includes(name));
    return (knowing.length > 0 ? knowing : members).map(({ id }) => id).sort((a, b) => loadOf(a) - loadOf(b));
  }

  function give(name: string, id: string): void {
    const before = allotted.get(name);
    allotted.set(name, id);
    if (name === MAINTENANCE) return;
    if (before !== undefined) loads.set(before, loadOf(before) - 1);
    loads.set(id, loadOf(id) + 1);
  }

  const names = [...new Set(needed)].sort();
  for (const name of names) {
    const holder = holders.get(name);
    if (holder !== undefined && candidates(name).includes(holder)) give(name, holder);
  }
  for (const name of names) {
    const [idlest] = candidates(name);
    if (idlest !== undefined && !allotted.has(name)) give(name, idlest);
  }
  for (const [name, holder] of allotted) {
    const [idlest = holder] = candidates(name);
    if (name !== MAINTENANCE && loadOf(holder) > loadOf(idlest) + 1) give(name, idlest);
  }
  return allotted;
}
