/** Puts changes that could not be written back in front of those that came since. Lists are joined; otherwise the later value wins. */
export function mergeChanges<Changes extends object>(earlier: Changes, later: Changes): Changes {
  const merged = Object.entries(earlier).map(([name, before]: [string, unknown]) => {
    const after: unknown = later[name as keyof Changes];
    if (Array.isArray(before)) return [name, before.concat(after)];
    return [name, before instanceof Map ? new Map([...before, ...(after as typeof before)]) : (after ?? before)];
  });
  return Object.fromEntries(merged) as Changes;
}
