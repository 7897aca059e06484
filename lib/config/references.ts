/** Checks names against what they name. It reads the tree as typed, so it runs even when other values are wrong. */
import { globProblem, matcher } from "./glob";
import { type Located, child, entriesOf, itemsOf, shown } from "./located";
import { type ConfigProblem, place } from "./problem";
import { nearest, suggest } from "./suggest";

export type TextOf = (node: Located | undefined) => string | undefined;

export function repeatedNames(root: Located, key: "clusters" | "receivers", textOf: TextOf): ConfigProblem[] {
  const first = new Map<string | undefined, Located>();
  return itemsOf(child(root, key)).flatMap((item) => {
    const name = textOf(child(item, "name"));
    const earlier = first.get(name);
    if (!earlier) first.set(name, item);
    if (!earlier || (name === undefined && key === "receivers")) return [];
    const message = `${key} each need a name of their own; this has the same as the one at ${place(earlier.origin)}`;
    return [{ origin: item.origin, message }];
  });
}

/** The values of a key, at any depth. */
function valuesUnder(node: Located | undefined, wanted: string): Located[] {
  if (Array.isArray(node?.value)) return node.value.flatMap((item) => valuesUnder(item, wanted));
  return entriesOf(node).flatMap(([key, value]) => (key === wanted ? itemsOf(value) : valuesUnder(value, wanted)));
}

export function unknownNames(section: Located | undefined, key: string, noun: string, known: string[], textOf: TextOf): ConfigProblem[] {
  const names = new Set(known);
  return valuesUnder(section, key).flatMap((node) => {
    const name = textOf(node);
    if (name === undefined || names.has(name) || /[*?[{]/.test(name)) return [];
    const typed = shown(node.value as string);
    return [{ origin: node.origin, message: `unknown ${noun}${typed ? ` ${typed}` : ""}; ${suggest(name, known)}` }];
  });
}

/**
 * Routes, maintenance windows, reports and roles for a team or a service that no entry names. They match nothing, or rest on a name
 * that only the broker could confirm. They do not stop a load, which would cost every other alert too.
 */
export function unknownOwners(root: Located, boundTeams: string[], textOf: TextOf): ConfigProblem[] {
  const named = (section: string, key: string): string[] => itemsOf(child(root, section)).flatMap((item) => textOf(child(item, key)) ?? []);
  const teams = [...new Set([...boundTeams, ...named("queues", "team"), ...named("services", "team")])];
  const inMatches = (key: string): Located[] =>
    ["routes", "maintenance", "reports"].flatMap((section) => valuesUnder(child(root, section), key));

  function unnamed(nodes: Located[], noun: string, known: string[], advice: string): ConfigProblem[] {
    return nodes.flatMap((node) => {
      const glob = textOf(node);
      if (glob === undefined || glob === "*" || glob.includes("${") || globProblem(glob) || known.some(matcher([glob]))) return [];
      const meant = nearest(glob, known);
      const message = `no entry names the ${noun} ${shown(node.value as string) ?? "given here"}; ${meant ? `did you mean "${meant}"?` : advice}`;
      return [{ origin: node.origin, message }];
    });
  }
  return [
    ...unnamed([...inMatches("team"), ...valuesUnder(child(root, "access"), "teams")], "team", teams, "give it its queues under queues"),
    ...unnamed(inMatches("service"), "service", named("services", "name"), "if Thump finds it by that name, list the name under services"),
  ];
}
