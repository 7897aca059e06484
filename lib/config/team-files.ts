/** An include that is bound to a team: its files can speak only of that team's queues and alerts. */
import { escapeGlob } from "./glob";
import { type Located, child, entriesOf, itemsOf, shown } from "./located";
import { ConfigError, type ConfigProblem, place } from "./problem";
import { suggest } from "./suggest";

export interface Binding {
  team: Located & { value: string };
  /** A `match`, as typed. */
  scope: Located | undefined;
}

const INCLUDE_KEYS = ["path", "team", "scope"];

/** One item of `include`. A bound file's own includes are bound as it is. */
export function readInclude(item: Located, inherited: Binding | null): { paths: Located[]; binding: Binding | null } {
  if (!(item.value instanceof Map)) return { paths: [item], binding: inherited };
  const refuse = (message: string): never => {
    throw new ConfigError([{ origin: item.origin, message: `include: ${message}` }]);
  };
  const unknown = [...item.value.keys()].find((key) => !INCLUDE_KEYS.includes(key));
  if (unknown !== undefined) refuse(`unknown key ${shown(unknown) ?? ""}; ${suggest(unknown, INCLUDE_KEYS)}`);
  if (inherited) refuse(`this file is bound to a team at ${place(inherited.team.origin)}, and so are those that it includes`);
  const [paths, team, scope] = [itemsOf(child(item, "path")), child(item, "team"), child(item, "scope")];
  if (paths.length === 0 || typeof team?.value !== "string" || !team.value.trim()) return refuse("needs both a path and a team");
  if (scope?.value === null) refuse("scope is empty; name the team's queues, or leave the key out");
  return { paths, binding: { team: { origin: team.origin, value: team.value.trim() }, scope } };
}

const withKey = (node: Located, key: string, value: Located): Located =>
  node.value instanceof Map ? { ...node, value: new Map([...node.value, [key, value]]) } : node;

/** The `queues` entry by which the scope's queues are the team's, even where its file has no entry for them. */
export function scopeEntry({ team, scope }: Binding): Located | null {
  if (!scope) return null;
  const entry = { origin: scope.origin, value: new Map(Object.entries({ match: scope, team })) };
  return { origin: scope.origin, value: new Map([["queues", { origin: scope.origin, value: [entry] }]]) };
}

/** A bound file's keys, with the team and the scope written into each item. */
export function bind(document: Located, { team, scope }: Binding, problems: ConfigProblem[]): Located {
  const bound = `this file is bound to team ${team.value} at ${place(team.origin)}`;

  function withTeam(node: Located, text: string): Located {
    for (const { origin, value } of itemsOf(child(node, "team")))
      if (String(value).trim() !== team.value) problems.push({ origin, message: `${bound}, so it cannot name another` });
    return withKey(node, "team", { ...team, value: text });
  }
  const owned = (item: Located): Located => withTeam(item, team.value);
  const narrowed = (item: Located): Located =>
    withKey(item, "match", withTeam(child(item, "match") ?? { origin: item.origin, value: new Map() }, escapeGlob(team.value)));
  const binders = new Map<string, (item: Located) => Located>([
    ["queues", (item) => (scope ? withKey(owned(item), "scope", scope) : owned(item))],
    ["services", owned],
    ["reports", owned],
    ["routes", narrowed],
    ["maintenance", narrowed],
    ["receivers", (item) => item],
  ]);

  const keys = entriesOf(document).flatMap(([key, node]): [string, Located][] => {
    const binder = binders.get(key);
    if (binder) return [[key, Array.isArray(node.value) ? { ...node, value: node.value.map(binder) } : node]];
    const advice = key === "rules" ? "put rules in an entry under queues" : `it may set ${[...binders.keys()].join(", ")}`;
    problems.push({ origin: node.origin, message: `${bound}, so it cannot set ${shown(key) ?? "this key"}; ${advice}` });
    return [];
  });
  return { ...document, value: new Map(keys) };
}
