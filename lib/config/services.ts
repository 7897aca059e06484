/** The `services` key: which connections make up a service, and whose it is. */
import * as z from "zod";
import { matchesAny } from "./glob";
import { globs, httpUrl } from "./values";

const word = z.string().trim().min(1);

const serviceMatch = z.strictObject({
  service: globs.optional().describe("The name that Thump would give the service."),
  connection: globs.optional().describe("The name that the client gave its connection."),
  user: globs.optional().describe("The user that it signs in as."),
  host: globs.optional().describe("The address that it connects from."),
  queue: globs.optional().describe("A queue that it consumes."),
  vhost: globs.optional().describe("The virtual host."),
  cluster: globs.optional().describe("The cluster's name."),
});

const service = z.strictObject({
  name: word.describe("What pages, messages, routes and silences call it."),
  match: serviceMatch.optional().describe("The connections that belong to it. Left out, those that Thump already gives this name."),
  team: word.optional().describe("Who owns it, and those of its queues that `queues` gives no team."),
  runbook: httpUrl.optional().describe("Linked from alerts on it, and on those of its queues that have none."),
});

export const serviceKeys = {
  services: z.array(service).default([]).describe("Names or regroups the services that Thump finds. The last entry that matches applies."),
};

export type ServiceEntry = z.output<typeof service>;

/** What is known of one connection, under the names of the `match` keys. */
export type ClientFacts = Record<Exclude<keyof z.output<typeof serviceMatch>, "queue">, string | null> & { queues: string[] };

function entryMatches({ name, match }: ServiceEntry, client: ClientFacts): boolean {
  if (!match) return name === client.service;
  const { queue, ...others } = match;
  const fits = ([key, patterns]: [string, string[] | undefined]): boolean => {
    const value = client[key as keyof typeof others];
    return !patterns || (value !== null && matchesAny(patterns, value));
  };
  return Object.entries(others).every(fits) && (!queue || client.queues.some((name) => matchesAny(queue, name)));
}

/** The name that the config gives a connection's service, if any. */
export const configuredServiceName = (entries: readonly ServiceEntry[], client: ClientFacts): string | undefined =>
  entries.findLast((entry) => entryMatches(entry, client))?.name;

export interface Ownership {
  team: string | null;
  runbook: string | null;
}

/** Of the first of these services that has each. */
export function ownershipOf(entries: readonly ServiceEntry[], names: readonly string[]): Ownership {
  const own = names.flatMap((name) => entries.filter((entry) => entry.name === name).reverse());
  return { team: own.find(({ team }) => team)?.team ?? null, runbook: own.find(({ runbook }) => runbook)?.runbook ?? null };
}
