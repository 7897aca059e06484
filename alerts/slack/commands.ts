/** The answers to `/thump`. They only read. */
import { type Card, andMore } from "@/alerts/receivers/card";
import { dashboardLink, incidentsLink } from "@/alerts/receivers/links";
import type { Incident } from "@/lib/engine/incidents/incident";
import { storyOf } from "@/lib/engine/incidents/story";
import { stillHolds } from "@/lib/engine/notify/silence";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { openAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { listIncidents } from "@/lib/store/alerting/incidents";
import type { Db } from "@/lib/store/db";
import { readClusters } from "@/lib/store/views/clusters";
import { listQueues } from "@/lib/store/views/queues";
import { queuePath } from "@/lib/text/links";
import { nameInVhost } from "@/lib/text/names";
import { count, duration, list, plural, rate } from "@/lib/text/quantities";

const MOST_LISTED = 12;
const STATES = { critical: "critical", warning: "in warning", pending: "past a threshold for now", unknown: "not known", ok: "healthy" };

const BLANK: Omit<Card, "headline"> = { tone: "info", urgency: "info", paragraphs: [], figures: [], items: [], place: "Thump", links: [] };

async function linesOf(db: Db, incidents: Incident[]): Promise<string[]> {
  const acknowledgements = await openAcknowledgements(db);
  return incidents.map((incident) => {
    const { title, recovering } = storyOf(incident);
    const owner = acknowledgements.findLast((given) => given.incident === incident.id && stillHolds(given, incident));
    const facts = [
      recovering ? "recovering" : incident.severity,
      `open for ${duration(Math.max(1, Math.round((Date.now() - incident.openedAt) / 1000)))}`,
      owner ? `acknowledged by ${owner.author}` : [],
    ];
    return `${title}: ${facts.flat().join(", ")}`;
  });
}

async function status(db: Db, publicUrl: string): Promise<Card> {
  const { total, items } = await listIncidents(db, { status: "open", limit: MOST_LISTED });
  const clusters = (await readClusters(db)).map(({ view }) => view);
  const unseen = clusters.flatMap(({ name, problem, blindSpots }) => {
    const why = problem ?? blindSpots.find(({ hidesQueues }) => hidesQueues);
    return why ? `Thump cannot see every queue of ${name}. ${why.message}` : [];
  });
  if (clusters.length === 0) unseen.push("No cluster has been polled yet.");
  return {
    ...BLANK,
    tone: items[0]?.severity ?? (unseen.length > 0 ? "info" : "recovered"),
    headline: total > 0 ? plural(total, "open incident") : "No open incidents",
    paragraphs: unseen.slice(0, MOST_LISTED),
    items: andMore(await linesOf(db, items), total),
    place: clusters.length > 0 ? `cluster ${list(clusters.map(({ name }) => name))}` : BLANK.place,
    links: [dashboardLink(publicUrl), incidentsLink(publicUrl)],
  };
}

async function oneQueue(db: Db, view: QueueView, publicUrl: string): Promise<Card> {
  const { cluster, vhost, name, state, oldestAge } = view;
  const { items } = await listIncidents(db, { status: "open", queue: view, limit: MOST_LISTED });
  const story = items[0] && storyOf(items[0]);
  const figure = (label: string, value: number | null, word = count) => ({ label, value: value === null ? "unknown" : word(value) });
  return {
    ...BLANK,
    tone: state === "ok" ? "recovered" : state === "critical" || state === "warning" ? state : "info",
    headline: `${nameInVhost(name, vhost)} is ${STATES[state]}`,
    paragraphs:
      story && !story.recovering
        ? [story.diagnosis.summary, story.diagnosis.timeLeft ?? [], `Next: ${story.diagnosis.nextStep}`].flat()
        : [],
    figures: [
      figure("Waiting", view.ready),
      figure("Unacked", view.unacked),
      figure("In", view.inPerSecond, rate),
      figure("Out", view.outPerSecond, rate),
      figure("Consumers", view.consumers),
      figure(
        "Oldest",
        oldestAge && Math.round(oldestAge.seconds),
        (seconds) => `${oldestAge?.high === null ? "at least" : "about"} ${duration(seconds)}`,
      ),
    ],
    items: await linesOf(db, items),
    place: `queue ${name} · vhost ${vhost} · cluster ${cluster}`,
    links: [{ label: "Queue", url: publicUrl + queuePath(view) }],
  };
}

async function queue(db: Db, search: string, publicUrl: string): Promise<Card> {
  const { total, items } = await listQueues(db, { search, limit: MOST_LISTED });
  const exact = items.filter(({ name }) => name === search);
  const [only, other] = exact.length > 0 ? exact : items;
  if (only && !other) return oneQueue(db, only, publicUrl);
  const lines = items.map(
    ({ name, vhost, cluster, state, ready }) =>
      `${nameInVhost(name, vhost)} on ${cluster}: ${STATES[state]}${ready === null ? "" : `, ${count(ready)} waiting`}`,
  );
  return {
    ...BLANK,
    headline: total > 0 ? `${plural(total, "queue")} match ${search}` : `No queue has ${search} in its name`,
    items: andMore(lines, total),
    links: [{ label: "Queues", url: `${publicUrl}/queues?${new URLSearchParams({ search })}` }],
  };
}

/** Slack escapes these three, and makes a link of a name that looks like a host, as in `<http://orders.eu|orders.eu>`. */
const asTyped = (text: string): string =>
  text
    .replace(/<[^<>|]*\|([^<>]*)>/g, "$1")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");

export async function answerCommand(db: Db, text: string, publicUrl: string): Promise<Card> {
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(asTyped(text).trim()) ?? [];
  const name = rest.replace(/^[`"“'](.+)[`"”']$/s, "$1").slice(0, 255);
  if (["", "status"].includes(word.toLowerCase())) return status(db, publicUrl);
  if (word.toLowerCase() === "queue" && name) return queue(db, name, publicUrl);
  return { ...BLANK, headline: "Thump's commands", items: ["/thump status lists the open incidents", "/thump queue NAME shows one queue"] };
}
