/** Reads the config file and those that it includes into one tree. */
import { readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, parse } from "node:path";
import { globProblem, literalPrefix, matcher } from "./glob";
import { type Located, child, itemsOf, shown } from "./located";
import type { Origin } from "./policy";
import { ConfigError, type ConfigProblem, place } from "./problem";
import { type Binding, bind, readInclude, scopeEntry } from "./team-files";
import { MOST_BYTES, readText } from "./text-file";
import { parseYaml } from "./yaml-file";

/** Called with every file and folder before it is read, so that a watcher knows them even when loading fails. */
export type OnRead = (path: string) => void;

export interface ConfigFiles {
  root: Located;
  /** By file name, in the order in which they apply. */
  texts: Map<string, string>;
  /** Those that hold nothing but comments, or nothing at all. */
  empty: string[];
  /** Those that includes are bound to. */
  teams: string[];
  problems: ConfigProblem[];
}

/** Paths in a file are relative to that file. */
export const beside = ({ file }: Origin, path: string): string => (isAbsolute(path) ? path : join(dirname(file), path));

function kindOf(path: string): "folder" | "file" | null {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return null;
  }
}

/** Hidden names are passed over: Kubernetes keeps a second copy of every file under `..data`. */
function find(path: string, segments: string[], onRead: OnRead): string[] {
  onRead(path);
  const kind = kindOf(path);
  if (kind !== "folder") return kind === "file" && segments.length === 0 ? [path] : [];
  if (segments.length === 0) return find(path, ["**", "*.{yaml,yml}"], onRead);
  const [segment = "", ...rest] = segments;
  if (literalPrefix(segment) === segment) return find(join(path, segment), rest, onRead);
  const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !/^\.|\.test\.ya?ml$/.test(name));
  const names = (kept: typeof entries): string[] => kept.map(({ name }) => name).sort();
  if (segment !== "**")
    return names(entries)
      .filter(matcher([segment]))
      .flatMap((name) => find(join(path, name), rest, onRead));
  const folders = names(entries.filter((entry) => entry.isDirectory()));
  const here = find(path, rest.length > 0 ? rest : ["*.{yaml,yml}"], onRead);
  return [...here, ...folders.flatMap((name) => find(join(path, name), segments, onRead))];
}

function included({ origin, value }: Located, onRead: OnRead): string[] {
  const refuse = (message: string): never => {
    throw new ConfigError([{ origin, message: `include: ${message}` }]);
  };
  if (typeof value !== "string") return refuse("needs a file, a folder or a glob");
  const problem = globProblem(value);
  if (problem) refuse(`this ${problem}`);
  const { root } = parse(value);
  const files = find(root || dirname(origin.file), value.slice(root.length).split(/[/\\]/).filter(Boolean), onRead);
  return files.length > 0 ? files : refuse(`${shown(value) ?? "this"} matches no file`);
}

/** Lists are joined and keys are pooled. Two files may not give one key different values. */
function merge(key: string, first: Located, second: Located, problems: ConfigProblem[]): Located {
  const { origin, value } = first;
  if (value === null || second.value === null) return value === null ? second : first;
  if (Array.isArray(value) && Array.isArray(second.value)) return { origin, value: [...value, ...second.value] };
  if (value instanceof Map && second.value instanceof Map) {
    const pooled = new Map(value);
    for (const [name, item] of second.value) {
      const earlier = pooled.get(name);
      pooled.set(name, earlier ? merge(name, earlier, item, problems) : item);
    }
    return { origin, value: pooled };
  }
  const message = `${shown(key) ?? "this key"} is already set at ${place(origin)}`;
  if (value !== second.value) problems.push({ origin: second.origin, message });
  return first;
}

/** A file comes before those that it includes, so a team's entries win over the general ones. */
export function readConfigFiles(mainFile: string | null, onRead: OnRead): ConfigFiles {
  const empty = { origin: { file: mainFile ?? "", line: 1 }, value: new Map() };
  const files: ConfigFiles = { root: empty, texts: new Map(), empty: [], teams: [], problems: [] };
  const seen = new Map<string, Binding | null>();
  let length = 0;

  function attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      files.problems.push(...(error instanceof ConfigError ? error.problems : [{ origin: null, message: (error as Error).message }]));
    }
  }

  function add({ origin, value }: Located, binding: Binding | null): void {
    if (!(value instanceof Map)) throw new ConfigError([{ origin, message: "the config must be keys and values, such as queues:" }]);
    // As in Compose files, a key that starts with x- only holds anchors.
    const own = new Map([...value].filter(([key]) => key !== "include" && !key.startsWith("x-")));
    const document = { origin, value: own };
    files.root = merge("", files.root, binding ? bind(document, binding, files.problems) : document, files.problems);
    for (const item of itemsOf(child({ origin, value }, "include"))) attempt(() => include(item, binding));
  }

  function include(item: Located, inherited: Binding | null): void {
    const { paths, binding } = readInclude(item, inherited);
    if (binding && binding !== inherited) {
      files.teams.push(binding.team.value);
      const entry = scopeEntry(binding);
      if (entry) add(entry, null);
    }
    for (const file of paths.flatMap((path) => included(path, onRead))) attempt(() => read(file, item.origin, binding));
  }

  function read(file: string, origin: Origin | null, binding: Binding | null): void {
    if (length > MOST_BYTES) return;
    const text = readText(file, origin);
    // A pipe, as in `thump check <(git show main:thump.yaml)`, has no real path.
    const identity = statSync(file).isFile() ? realpathSync(file) : file;
    if (binding && seen.has(identity) && seen.get(identity)?.team.value !== binding.team.value)
      throw new ConfigError([
        { origin, message: `include: ${file} is already included, and not for this team; bind it before any glob takes it in` },
      ]);
    if (seen.has(identity)) return;
    seen.set(identity, binding);
    length += text.length;
    if (length > MOST_BYTES) throw new ConfigError([{ origin, message: "together, the config's files are over 5 MB" }]);
    files.texts.set(file, text);
    const documents = parseYaml(file, text);
    if (documents.length === 0) files.empty.push(file);
    for (const document of documents) add(document, binding);
  }

  if (mainFile !== null) {
    onRead(mainFile);
    attempt(() => read(mainFile, null, null));
  }
  return files;
}
