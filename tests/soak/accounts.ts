/** Holds what was injected against the incidents that Thump kept and the messages that its receivers took. */
import type { Incident } from "@/lib/engine/incidents/incident";
import { heardIn } from "@/tests/drill/heard";
import type { Received } from "@/tests/support/receiver";
import type { Injection } from "./round";

/** The broker's statistics and a backlog trail a fault, so an alert may still fire this long after it. */
const AFTERMATH_MS = 45_000;
const NOTICES = ["config-refused"];

export interface Books {
  injections: Injection[];
  incidents: Incident[];
  /** The requests that each receiver accepted, by its name. */
  accepted: Record<string, Received[]>;
  /** The receivers that were made to fail now and then. */
  failing?: string[];
}

const clock = (at: number) => new Date(at).toISOString().slice(11, 19);
const during = ({ from, until }: Injection, at: number) => at >= from && at <= until + AFTERMATH_MS;

const causedBy = (injection: Injection) => (alert: Incident["alerts"][number]) =>
  during(injection, alert.firedAt) && (injection.queue ? alert.subject.name === injection.queue : alert.subject.kind !== "queue");

function faultMisses(injection: Injection, incidents: Incident[]): string[] {
  const { rule, queue = "the broker", from, until } = injection;
  const fault = `${rule} on ${queue} at ${clock(from)}`;
  const own = incidents.filter(({ alerts }) => alerts.some(causedBy(injection)));
  if (own.length !== 1) return [`${fault} has ${own.length} incidents`];
  const [{ alerts, ended }] = own as [Incident];
  if (!alerts.filter(causedBy(injection)).some((alert) => alert.rule === rule)) return [`${fault} was reported by other rules only`];
  return queue && ended && ended.at < until ? [`${fault} was called over at ${clock(ended.at)}, while it lasted`] : [];
}

function incidentMisses({ id, alerts, openedAt, ended }: Incident, injections: Injection[]): string[] {
  const uncaused = alerts.filter((alert) => !injections.some((injection) => causedBy(injection)(alert)));
  return [
    ...uncaused.map(({ rule, diagnosis, firedAt }) => `nothing injected explains ${rule} at ${clock(firedAt)}: ${diagnosis.title}`),
    ...(ended?.how === "recovered" ? [] : [`incident ${id} of ${clock(openedAt)} is ${ended?.how ?? "still open"}, not recovered`]),
  ];
}

function receiverMisses(requests: Received[], { injections, incidents }: Books, mayMissNotices: boolean): string[] {
  const heard = requests.flatMap(({ json, at }) => heardIn(json, at));
  const untold = incidents.filter(({ id }) => {
    const statuses = heard.filter(({ incident }) => incident === id).map(({ incidentOpen }) => incidentOpen);
    return !/^(true,)+(false,)+$/.test(`${statuses},`);
  });
  const strange = heard.filter(({ incident }) => !incident.startsWith("notice-") && !incidents.some(({ id }) => id === incident));
  const repeats = requests.length - new Set(requests.map(({ headers }) => headers["webhook-id"])).size;
  const notices = NOTICES.filter((notice) => {
    const statuses = heard.filter(({ rule }) => rule === notice).map(({ firing }) => firing);
    // A notice that ends while a failing receiver is being waited for is not sent there at all.
    const expected = mayMissNotices ? statuses.filter(Boolean) : injections.filter(({ rule }) => rule === notice);
    return `${statuses}` !== `${expected.flatMap(() => [true, false])}`;
  });
  return [
    ...untold.map(({ id }) => `did not hear incident ${id} open and then end`),
    ...strange.map(({ incident }) => `heard of incident ${incident}, which Thump does not have`),
    ...notices.map((notice) => `did not hear each ${notice} begin and end`),
    ...(repeats > 0 ? [`took ${repeats} messages twice`] : []),
  ];
}

/** Whatever does not add up. */
export function unaccounted(books: Books): string[] {
  const faults = books.injections.filter(({ rule }) => !NOTICES.includes(rule));
  return [
    ...faults.flatMap((fault) => faultMisses(fault, books.incidents)),
    ...books.incidents.flatMap((incident) => incidentMisses(incident, faults)),
    ...Object.entries(books.accepted).flatMap(([name, requests]) =>
      receiverMisses(requests, books, books.failing?.includes(name) ?? false).map((miss) => `${name} ${miss}`),
    ),
  ];
}
