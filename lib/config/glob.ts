/**
 * Globs on names: `*`, `?`, `[0-9]`, `{a,b}`, and `\` before a character to mean just that character.
 * Libraries match paths, so they treat `/`, `.`, `..`, `!`, `(` and the empty string specially; in a queue's name none is.
 */

const MOST_ALTERNATIVES = 256;
const LONGEST = 1024;

/** Matches an escaped character too, so that an escaped brace is passed over. */
const INNERMOST_BRACES = /\\.|\{((?:\\.|[^\\{},])*(?:,(?:\\.|[^\\{},])*)+)\}/gs;
const TOKEN = /\\.|\[[!^]?[^\]\\[]+\]|./gsu;

/** Throws a RangeError once there are too many. */
function expand(pattern: string): string[] {
  const done = new Set<string>();
  const open = [pattern];
  for (let steps = 0, next; (next = open.pop()) !== undefined; steps++) {
    if (steps > 2 * MOST_ALTERNATIVES) throw new RangeError("too many alternatives");
    const braces = next.includes("{") ? [...next.matchAll(INNERMOST_BRACES)].find((found) => found[1]) : undefined;
    if (!braces?.[1]) done.add(next);
    else {
      const [before, after] = [next.slice(0, braces.index), next.slice(braces.index + braces[0].length)];
      open.push(...braces[1].split(/(?<!\\),/).map((choice) => before + choice + after));
    }
  }
  return [...done];
}

function oneCharacter(token: string): string {
  if (token === "?") return ".";
  if (token.length > 2 && token.startsWith("[")) return token.replace(/^\[!/, "[^");
  return (token.length > 1 ? token.replace(/^\\/, "") : token).replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
}

function toRegExp(pattern: string): RegExp {
  const pieces = [""];
  for (const [token] of pattern.matchAll(TOKEN)) pieces.push(token === "*" ? "" : pieces.pop() + oneCharacter(token));
  const [first, ...middle] = pieces;
  const last = middle.pop();
  // The leftmost place for each middle piece is always right, so a lookahead pins it and nothing backtracks.
  const pinned = middle.map((piece, index) => `(?=(.*?${piece}))\\${index + 1}`).join("");
  return new RegExp(`^${first}${pinned}${last === undefined ? "" : `.*${last}`}$`, "su");
}

/** Whether the globs, with their braces written out, come to more than this many patterns. It stops counting as soon as they do. */
export function expandsBeyond(globs: readonly string[], most: number): boolean {
  let patterns = 0;
  try {
    return globs.some((glob) => (patterns += glob.length > LONGEST ? 1 : expand(glob).length) > most);
  } catch {
    return true;
  }
}

/** What every name that matches begins with. */
export const literalPrefix = (pattern: string): string => /^[^*?[{\\]*/.exec(pattern)?.[0] ?? "";

/** How many characters of a text that it matches a glob spells out. */
export function literalLength(pattern: string, text: string): number {
  const isLiteral = ([token]: RegExpMatchArray): boolean => !/^([*?]|\[.+\])$/su.test(token);
  const fitting = expand(pattern).filter((choice) => toRegExp(choice).test(text));
  return Math.max(0, ...fitting.map((choice) => [...choice.matchAll(TOKEN)].filter(isLiteral).length));
}

/** A glob that matches just this name. */
export const escapeGlob = (name: string): string => name.replace(/[*?[{\\]|^\^|\$$/g, "\\$&");

/** A name pasted as it is always matches itself, whatever brackets it holds. */
function compile(pattern: string): (text: string) => boolean {
  const prefix = literalPrefix(pattern);
  if (prefix === pattern) return (text) => text === pattern;
  if (`${prefix}*` === pattern) return (text) => text.startsWith(prefix);
  const suffix = pattern.slice(1);
  if (`*${literalPrefix(suffix)}` === pattern) return (text) => text.endsWith(suffix);
  const expressions = expand(pattern).map(toRegExp);
  return (text) => text === pattern || expressions.some((expression) => expression.test(text));
}

/** Continues a sentence that begins with the pattern. */
export function globProblem(pattern: string): string | undefined {
  if (pattern.length > LONGEST) return `is longer than ${LONGEST} characters`;
  if (/^\^|\*\$$|(?<!\\)\\\.\.[*+]/.test(pattern)) return "looks like a regular expression; write a glob, such as orders.*";
  if (/^[“”„‘’].*[“”‘’]$/.test(pattern)) return "is in curly quotes, which YAML does not take for quotes; use straight ones";
  try {
    compile(pattern);
    return undefined;
  } catch (error) {
    return error instanceof RangeError
      ? `has more than ${MOST_ALTERNATIVES} alternatives`
      : "has a range that runs backwards; write \\[ for a plain bracket";
  }
}

export function matcher(globs: readonly string[]): (text: string) => boolean {
  const tests = globs.map(compile);
  return tests.length === 1 && tests[0] ? tests[0] : (text) => tests.some((test) => test(text));
}

const compiled = new WeakMap<readonly string[], (text: string) => boolean>();

/** Whether any glob matches. No globs at all match everything. */
export function matchesAny(globs: readonly string[] | undefined, text: string): boolean {
  if (!globs) return true;
  let matches = compiled.get(globs);
  if (!matches) compiled.set(globs, (matches = matcher(globs)));
  return matches(text);
}
