/** Turns who someone is into what they may do, by the config's `access` entries. */
import type { Grant } from "@/lib/config/access";
import { matchesAny } from "@/lib/config/glob";
import { ALL_TEAMS, USER_ROLES, type UserRole } from "@/lib/config/user-roles";
import { list } from "@/lib/text/quantities";

export interface Rights {
  role: UserRole;
  /** A responder acts for these alone. */
  teams: string[];
}

export const FULL_RIGHTS: Rights = { role: "admin", teams: [] };

export interface Person {
  groups: string[];
  /** Only one that the provider has verified. */
  email: string | null;
}

export type Identity = Person | { token: string } | { slackUser: string };

/** A variable's name cannot hold a dash, and is usually in capitals. */
export const tokenName = (typed: string): string => typed.toLowerCase().replaceAll("_", "-");

const lowerCase = (text: string): string => text.toLowerCase();

function applies({ group, email, token, slack_user }: Grant, identity: Identity): boolean {
  if ("token" in identity) return token?.map(tokenName).includes(identity.token) ?? false;
  if ("slackUser" in identity) return slack_user?.includes(identity.slackUser) ?? false;
  if (email && identity.email !== null && matchesAny(email.map(lowerCase), lowerCase(identity.email))) return true;
  return group !== undefined && (group.includes("*") || identity.groups.some((name) => matchesAny(group, name)));
}

export const hasRole = ({ role }: Pick<Rights, "role">, least: UserRole): boolean => USER_ROLES.indexOf(role) >= USER_ROLES.indexOf(least);

/** The highest role, with the teams of the entries that give it: viewing one team does not make a responder for it. Null for a stranger. */
export function rightsOf(grants: readonly Grant[], identity: Identity): Rights | null {
  const own = grants.filter((grant) => applies(grant, identity));
  const role = USER_ROLES.findLast((name) => own.some((grant) => grant.role === name));
  return role ? { role, teams: [...new Set(own.flatMap((grant) => (grant.role === role && grant.teams) || []))] } : null;
}

/** With no `access` entries there are no roles, and whoever can see a message may act on it. */
export const slackRights = (grants: readonly Grant[], slackUser: string): Rights =>
  grants.length === 0 ? FULL_RIGHTS : (rightsOf(grants, { slackUser }) ?? { role: "viewer", teams: [] });

/** The fewest groups that give the same rights. People can be in hundreds, and a cookie holds 4 kB. */
export function decisiveGroups(grants: readonly Grant[], groups: readonly string[]): string[] {
  return [...new Set(grants.flatMap(({ group }) => (group && groups.find((name) => matchesAny(group, name))) ?? []))];
}

export const actsForAll = (rights: Rights): boolean =>
  hasRole(rights, "admin") || (hasRole(rights, "responder") && rights.teams.includes(ALL_TEAMS));

export const actsFor = (rights: Rights, team: string | null): boolean =>
  actsForAll(rights) || (hasRole(rights, "responder") && team !== null && rights.teams.includes(team));

export function describeRights({ role, teams }: Rights): string {
  if (role !== "responder") return role === "admin" ? "an admin" : "a viewer";
  return `a responder for ${teams.includes(ALL_TEAMS) ? "every team" : list(teams, 5)}`;
}
