/** Narrows incidents by what their alerts say, which is in the stored JSON and in no column. */
import { type Expression, sql } from "kysely";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";

export const INCIDENT_FACETS = ["team", "service", "vhost", "rule"] as const;
export type IncidentFacet = (typeof INCIDENT_FACETS)[number];

/** One alert must fit all that is given. Each word of `search` must be in its name, rule or diagnosis, in any letter case. */
export type IncidentSearch = Partial<Record<IncidentFacet | "search", string>>;

export function valuesOf({ team, services, subject, rule }: Alert, facet: IncidentFacet): string[] {
  return [{ team, service: services, vhost: subject.vhost, rule }[facet] ?? []].flat();
}

const wordsOf = ({ search }: IncidentSearch): string[] => search?.toLowerCase().match(/\S+/g) ?? [];

const termsOf = (wanted: IncidentSearch): string[] => [...INCIDENT_FACETS.flatMap((facet) => wanted[facet] ?? []), ...wordsOf(wanted)];

export const isSearch = (wanted: IncidentSearch): boolean => termsOf(wanted).length > 0;

/** Conditions that every match meets, so that few rows need parsing. SQLite can lower only ASCII, so other terms give none. */
export const roughConditions = (wanted: IncidentSearch): Expression<boolean>[] =>
  termsOf(wanted)
    .filter((term) => /^[ -~]+$/.test(term))
    .map((term) => JSON.stringify(term.toLowerCase()).slice(1, -1).replace(/[!%_]/g, "!$&"))
    .map((term) => sql<boolean>`lower(incident) like ${`%${term}%`} escape '!'`);

export function fitsSearch({ alerts }: Incident, wanted: IncidentSearch): boolean {
  const words = wordsOf(wanted);
  return alerts.some((alert) => {
    const { subject, rule, diagnosis, worst } = alert;
    const text = [subject.name, rule, diagnosis.title, diagnosis.summary, worst?.title].join(" ").toLowerCase();
    const fits = (facet: IncidentFacet) => wanted[facet] === undefined || valuesOf(alert, facet).includes(wanted[facet]);
    return INCIDENT_FACETS.every(fits) && words.every((word) => text.includes(word));
  });
}
