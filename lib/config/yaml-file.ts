import { type CST, Composer, type ErrorCode, Lexer, LineCounter, type Pair, type ParsedNode, Parser, isAlias, isMap, isScalar } from "yaml";
import { type Located, itemsOf, shown } from "./located";
import type { Origin } from "./policy";
import { ConfigError, type ConfigProblem } from "./problem";
import { MOST_BYTES } from "./text-file";

const DEEPEST = 50;
const TOO_DEEP = `this is nested more than ${DEEPEST} levels deep`;
const QUOTE = "put the value in quotes";

/** The parser's own messages quote the source, which may be a password. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
  BAD_INDENT: "this does not line up with the lines above it, or a bracket is not closed",
  BAD_DQ_ESCAPE: "a backslash starts an escape inside double quotes; use single quotes",
  BAD_SCALAR_START: `a value cannot start with this character; ${QUOTE}`,
  BAD_ALIAS: `* and & start an alias or an anchor; ${QUOTE}`,
  TAG_RESOLVE_FAILED: `! starts a YAML tag; ${QUOTE}`,
  BLOCK_AS_IMPLICIT_KEY: `a second colon follows the key; check the indentation of the next line, or ${QUOTE}`,
  MULTILINE_IMPLICIT_KEY: "a key needs a colon and a space after it",
  MISSING_CHAR: "a quote, bracket, comma, colon or dash is missing, or the indentation is off",
};

function syntaxMessage(code: ErrorCode, line: string): string {
  if (/[{[].*[\s[,]\$\{/.test(line)) return 'inside { } or [ ], a variable needs quotes, as in "${NAME}"';
  if (/(^ *|[:-])[\u00a0\u2000-\u200b\u3000]/.test(line)) return "this line has a no-break or other special space; use plain ones";
  if (line.startsWith("```")) return "a Markdown code fence was pasted in; remove the lines with ```";
  if (/^(<{7}|={7}|>{7})/.test(line)) return "a merge conflict is left here";
  return SYNTAX[code] ?? `this is not valid YAML; check the indentation and brackets, or ${QUOTE}`;
}

/** Turns the parser's nodes into located values. An alias shares its anchor's value, and is charged its whole size. */
function locator(originAt: (offset: number) => Origin, problems: ConfigProblem[]): (node: ParsedNode) => Located {
  const anchors = new Map<string, { located: Located; size: number; height: number }>();
  let size = 0;
  /** The deepest level within the node in hand, with its aliases written out. */
  let reached = 0;

  function addPair(entries: Map<string, Located>, merged: Located[], pair: Pair<ParsedNode, ParsedNode | null>, depth: number): void {
    const { origin, value: key } = locate(pair.key, depth);
    const complain = (message: string): void => void problems.push({ origin, message });
    if (typeof key !== "string") return complain(`a key must be plain text; if this is a value, ${QUOTE}`);
    if (pair.value === null) return complain(`inside { }, a colon needs a space after it, and a value with a comma needs quotes`);
    const item = locate(pair.value, depth);
    const earlier = entries.get(key);
    if (earlier) return complain(`${shown(key) ?? "this key"} is already set on line ${earlier.origin.line}`);
    if (key !== "<<") entries.set(key, isAlias(pair.value) ? item : { origin, value: item.value });
    else if (itemsOf(item).every(({ value }) => value instanceof Map)) merged.push(...itemsOf(item));
    else complain("<< takes an alias of keys and values, or a list of such aliases");
  }

  function valueOf(node: Exclude<ParsedNode, { source: string; resolve: unknown }>, depth: number): Located["value"] {
    if (isScalar(node)) return node.type === "PLAIN" && /^(~|null|)$/i.test(node.source) ? null : node.source;
    if (!isMap(node)) return node.items.map((item) => locate(item, depth + 1));
    const entries = new Map<string, Located>();
    const merged: Located[] = [];
    for (const pair of node.items) addPair(entries, merged, pair, depth + 1);
    for (const [key, item] of merged.flatMap(({ value }) => [...(value as Map<string, Located>)])) {
      if (!entries.has(key)) entries.set(key, item);
    }
    return entries;
  }

  function locate(node: ParsedNode, depth: number): Located {
    const origin = originAt(node.range?.[0] ?? 0);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) problems.push({ origin, message: `* starts an alias, and no such anchor is set above; ${QUOTE}` });
      size += anchor?.size ?? 0;
      reached = Math.max(reached, depth + (anchor?.height ?? 0));
      if (reached > DEEPEST) throw new ConfigError([{ origin, message: TOO_DEEP }]);
      if (size > MOST_BYTES) throw new ConfigError([{ origin, message: "with its aliases written out, the file is over 5 MB" }]);
      return anchor?.located ?? { origin, value: null };
    }
    const [sizeBefore, reachedBefore] = [size, reached];
    reached = depth;
    const located = { origin, value: valueOf(node, depth) };
    size += typeof located.value === "string" ? located.value.length + 1 : 2;
    if (node.anchor && located.value === null) problems.push({ origin, message: `& starts an anchor; ${QUOTE}` });
    if (node.anchor) anchors.set(node.anchor, { located, size: size - sizeBefore, height: reached - depth });
    reached = Math.max(reached, reachedBefore);
    return located;
  }

  return (node) => locate(node, 0);
}

const MOST_STRAY_TOKENS = 200;
/** The parser takes about 500 bytes for each token, so a file of tiny values needs limits of its own. */
const MOST_TOKENS = 1_000_000;
const LONGEST_LIST = 50_000;

function excessIn({ stack }: Parser, tokens: number): string | undefined {
  // The stack also holds the document and the value in hand.
  if (stack.length > DEEPEST + 2) return TOO_DEEP;
  if (tokens > MOST_TOKENS) return "the file has too many keys and values; split it, and join the parts with include";
  const isTooLong = stack.some((node) => "items" in node && node.items.length > LONGEST_LIST);
  return isTooLong ? `this list has more than ${LONGEST_LIST.toLocaleString("en")} items` : undefined;
}

/** Drives the parser by hand, to stop it as soon as the text is too deep, too large or plainly not YAML. */
function* tokensOf(text: string, lineCounter: LineCounter, originAt: (offset: number) => Origin): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let [strays, tokens] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === "error" && ++strays > MOST_STRAY_TOKENS) return;
      yield token;
    }
    const message = excessIn(parser, ++tokens);
    if (message) throw new ConfigError([{ origin: originAt(parser.offset), message }]);
  }
  yield* parser.end();
}

/** One value for each document in the text that is not empty. */
export function parseYaml(file: string, saved: string): Located[] {
  const text = saved.replace(/\r(?!\n)/g, "\n"); // YAML takes a lone CR for a line break, but the parser does not
  const lineCounter = new LineCounter();
  const originAt = (offset: number): Origin => ({ file, line: lineCounter.linePos(offset).line });
  // The check for repeated keys takes quadratic time. A document is forced, or errors outside of any would be lost.
  const documents = [...new Composer({ uniqueKeys: false }).compose(tokensOf(text, lineCounter, originAt), true)];

  const syntax = new Map<number, ConfigProblem>();
  for (const { errors, warnings } of documents) {
    for (const { code, pos } of [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")]) {
      const origin = originAt(pos[0]);
      if (syntax.has(origin.line)) continue;
      const start = lineCounter.lineStarts[origin.line - 1] ?? 0;
      const line = text.slice(start, Math.min(start + 500, lineCounter.lineStarts[origin.line] ?? Infinity));
      syntax.set(origin.line, { origin, message: syntaxMessage(code, line) });
    }
  }
  if (syntax.size > 0) throw new ConfigError([...syntax.values()]);

  const problems: ConfigProblem[] = [];
  const locate = locator(originAt, problems);
  const roots = documents.flatMap(({ contents }) => (contents ? [locate(contents)] : []));
  if (problems.length > 0) throw new ConfigError(problems);
  return roots.filter(({ value }) => value !== null);
}
