/** Slices small enough for one statement: SQLite takes at most 32,766 parameters, and PostgreSQL 65,535. */
export function* batches<Item>(items: readonly Item[], size = 500): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
