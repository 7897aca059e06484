/** What a responder may act on. The API and Slack's buttons both ask here. */
import type { AlertMatch } from "@/lib/config/delivery";
import { escapeGlob } from "@/lib/config/glob";
import { ownershipOf } from "@/lib/config/services";
import { alertMatches, placeMatches } from "@/lib/engine/notify/match";
import type { Note } from "@/lib/rabbitmq/snapshot";
import { listIncidents, readIncident } from "@/lib/store/alerting/incidents";
import { queuePlaces } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/db";
import { readClusters } from "@/lib/store/views/clusters";
import { readServices } from "@/lib/store/views/services";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { type Rights, actsFor, actsForAll, describeRights, hasRole } from "./rights";

/** Its message is fit to show. */
export class Forbidden extends Error {}

export function checkActsFor(rights: Rights, team: string | null, what: string): void {
  if (!actsFor(rights, team)) throw new Forbidden(`${what} belongs to ${team ?? "no team"}, and you are ${describeRights(rights)}.`);
}

/** An incident is the team's whose alert leads it, so that a team with a symptom cannot stop the escalation of the cause. */
export async function checkIncident(db: Db, rights: Rights, id: string): Promise<void> {
  const incident = actsForAll(rights) ? null : await readIncident(db, id);
  if (incident) checkActsFor(rights, incident.alerts[0].team, "This incident");
}

/** The queues and firing alerts that a silence would cover. */
async function coveredBy(db: Db, match: AlertMatch): Promise<{ name: string; team: string | null }[]> {
  const alerts = (await listIncidents(db, { status: "open" })).items.flatMap((incident) => incident.alerts);
  return [
    ...(await queuePlaces(db)).filter((queue) => placeMatches(match, { kind: "queue", ...queue }, queue.team, queue.services)),
    ...alerts
      .filter((alert) => !alert.ended && alertMatches(match, alert))
      .map(({ rule, subject, team }) => ({ name: subject.name ?? rule, team })),
  ];
}

const ownTeams = ({ teams }: Rights): string[] => teams.map(escapeGlob);

const namesOnlyOwnTeams = (rights: Rights, { team }: AlertMatch): boolean =>
  team?.every((name) => ownTeams(rights).includes(name)) ?? false;

function checkSilencer(rights: Rights): void {
  if (!hasRole(rights, "responder")) throw new Forbidden(`Silences need the role responder, and you are ${describeRights(rights)}.`);
}

/** The match to store. A responder's is tied to their teams, so that it covers no queue that another team declares later. */
export async function permittedMatch(db: Db, rights: Rights, match: AlertMatch): Promise<AlertMatch> {
  checkSilencer(rights);
  if (actsForAll(rights) || namesOnlyOwnTeams(rights, match)) return match;
  if (match.team) throw new Forbidden(`This silence names a team that is not yours: you are ${describeRights(rights)}.`);
  for (const { name, team } of await coveredBy(db, match)) checkActsFor(rights, team, `This silence would cover ${name}, which`);
  return { ...match, team: ownTeams(rights) };
}

/** A responder may end or extend a silence that names only their teams, or that covers only what is theirs. */
export async function checkSilence(db: Db, rights: Rights, id: string): Promise<void> {
  checkSilencer(rights);
  const row = actsForAll(rights) ? undefined : await db.selectFrom("silences").select("matcher").where("id", "=", id).executeTakeFirst();
  const match = row && (JSON.parse(row.matcher) as AlertMatch);
  if (!match || namesOnlyOwnTeams(rights, match)) return;
  const covered = match.team ? [] : await coveredBy(db, match);
  if (covered.length === 0) throw new Forbidden(`This silence is not only your teams': you are ${describeRights(rights)}.`);
  for (const { name, team } of covered) checkActsFor(rights, team, `This silence covers ${name}, which`);
}

/** A reported change is named in the alerts of what it is about, so a responder may report one only of their own. */
export async function checkNote(
  db: Db,
  rights: Rights,
  note: Pick<Note, "service" | "queue" | "vhost"> & { cluster?: string },
): Promise<void> {
  if (actsForAll(rights)) return;
  const { service, queue, vhost, cluster } = note;
  const teams: (string | null)[] = [];
  for (const { view } of await readClusters(db)) {
    const found = service === undefined || (cluster ?? view.name) !== view.name ? [] : await readServices(db, view.name);
    teams.push(...found.filter(({ name }) => name === service).map(({ team }) => team));
  }
  if (service !== undefined && teams.length === 0)
    teams.push(ownershipOf((await readLoadedConfig(db))?.policy.services ?? [], [service]).team);
  for (const place of await queuePlaces(db))
    if (place.name === queue && (vhost ?? place.vhost) === place.vhost && (cluster ?? place.cluster) === place.cluster)
      teams.push(place.team);
  for (const team of teams.length > 0 ? teams : [null]) checkActsFor(rights, team, "What this change is about");
}
