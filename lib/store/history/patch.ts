/**
 * The difference between two JSON values, as a flat run of JSON tokens. It knows no field, so snapshots can gain some.
 * - `[value]` replaces the value.
 * - A number is added to a whole number.
 * - On an object or array, a number is a bit mask of the entries that changed, and a patch for each of them follows.
 */

type Entries = Record<string, unknown>;

const MASK_BITS = 30;

const hasEntries = (value: unknown): value is Entries => typeof value === "object" && value !== null;

/** Null where a mask cannot say it. */
function diffEntries(before: Entries, after: Entries): string | null {
  const keys = Object.keys(after);
  const earlierKeys = Object.keys(before);
  if (keys.length !== earlierKeys.length || Array.isArray(before) !== Array.isArray(after)) return null;
  let mask = 0;
  let tokens = "";
  let bit = 0;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const from = before[key];
    const to = after[key];
    // JSON leaves out what is undefined, so the reader will not count it.
    if (key !== earlierKeys[index] || (from === undefined) !== (to === undefined)) return null;
    if (to === undefined) continue;
    const changes = from === to ? "" : diff(from, to);
    if (changes) {
      if (bit >= MASK_BITS) return null;
      mask |= 1 << bit;
      tokens += changes;
    }
    bit++;
  }
  return mask === 0 ? "" : `,${mask}${tokens}`;
}

/** Each token comes after a comma. Equal values give the empty string. */
export function diff(before: unknown, after: unknown): string {
  if (before === after) return "";
  if (Number.isSafeInteger(before) && Number.isSafeInteger(after)) {
    const step = (after as number) - (before as number);
    if (Number.isSafeInteger(step)) return `,${step}`;
  }
  return (hasEntries(before) && hasEntries(after) ? diffEntries(before, after) : null) ?? `,${JSON.stringify([after])}`;
}

export interface Tokens {
  list: unknown[];
  next: number;
}

export const parseTokens = (text: string): Tokens => ({ list: JSON.parse(`[${text.slice(1)}]`) as unknown[], next: 0 });

/** Reads one patch. `before` is left as it was, and shares with the result whatever did not change. */
export function patch(before: unknown, tokens: Tokens): unknown {
  const token = tokens.list[tokens.next++];
  if (typeof token !== "number") return (token as unknown[])[0];
  if (typeof before === "number") return before + token;
  if (token === 0) return before;
  return patchEntries((Array.isArray(before) ? [...before] : { ...(before as Entries) }) as Entries, token, tokens);
}

function patchEntries(entries: Entries, mask: number, tokens: Tokens): Entries {
  for (const key in entries) {
    if (mask & 1) entries[key] = patch(entries[key], tokens);
    if ((mask >>= 1) === 0) break;
  }
  return entries;
}

/** The same for an object that nobody else holds, which it changes and does not copy. */
export function patchInPlace(before: object | undefined, tokens: Tokens): object {
  const token = tokens.list[tokens.next++];
  return typeof token === "number" ? patchEntries(before as Entries, token, tokens) : ((token as unknown[])[0] as object);
}
