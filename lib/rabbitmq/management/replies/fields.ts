/**
 * Reads single fields of the broker's JSON. A field of the wrong type is unknown and costs nothing else:
 * the broker writes an empty object as [], and a missing figure as "", "unknown" or a sentence.
 */
export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

export const parseJson = (body: Buffer): unknown => JSON.parse(body.toString());

export const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null && !Array.isArray(value);
export const fields = (value: unknown): Fields => (isFields(value) ? value : NO_FIELDS);

export const figure = (value: unknown): number | null =>
  typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : null;

/** Any text, the empty one included. */
export const text = (value: unknown): string | null => (typeof value === "string" ? value : null);
export const name = (value: unknown): string | null => text(value) || null;

/** A shovel or federation link connects from within the broker, and has no host. */
export const host = (value: unknown): string | null => (value === "undefined" || value === "unknown" ? null : name(value));

export const names = (value: unknown): string[] | null => (Array.isArray(value) ? value.filter((item) => name(item)) : null);

export const seconds = (milliseconds: number | null): number | null => (milliseconds === null ? null : milliseconds / 1000);
export const sum = (a: number | null, b: number | null): number | null => (a === null ? b : a + (b ?? 0));
export const unroutable = (stats: Fields): number | null => sum(figure(stats.drop_unroutable), figure(stats.return_unroutable));

/** The rows that can be read. */
export function readRows<T>(rows: unknown[], read: (row: Fields) => T | null): T[] {
  return rows.map((row) => read(fields(row))).filter((row) => row !== null);
}
