/** Brings acknowledgements back from PagerDuty. Thump has no public address for its webhooks, so it asks. */
import * as z from "zod";
import { DEADLINE_MS } from "@/alerts/delivery/send";
import { expectSuccess, readAnswer, request } from "@/alerts/receivers/http";
import { type PagerDutySettings, dedupKey } from "@/alerts/receivers/pagerduty";
import { DeliveryError } from "@/alerts/receivers/receiver";
import { acknowledge, unacknowledgedIncidents } from "@/lib/store/alerting/acknowledgements";
import { readEntriesFor } from "@/lib/store/alerting/outbox";
import type { Db } from "@/lib/store/db";

/** With a round every 5 s this is a quarter of the 960 requests a minute that a key may make. */
const MOST_IN_A_ROUND = 20;

const answerShape = z.object({
  incidents: z.array(
    z.object({
      acknowledgements: z.array(z.object({ at: z.string(), acknowledger: z.object({ summary: z.string().nullish() }) })).default([]),
    }),
  ),
});

/** Who acknowledged the PagerDuty incident that holds this alert, and when. */
async function acknowledgementOf(key: string, { api_url, api_key }: PagerDutySettings): Promise<{ author: string; at: number } | null> {
  const query = new URLSearchParams({ incident_key: key, "statuses[]": "acknowledged", date_range: "all" });
  const headers = { Authorization: `Token token=${api_key}`, Accept: "application/vnd.pagerduty+json;version=2" };
  const answer = await request(`${api_url.replace(/\/+$/, "")}/incidents?${query}`, undefined, AbortSignal.timeout(DEADLINE_MS), headers);
  expectSuccess(answer, [401, 403]);
  const said = readAnswer(answer, answerShape);
  if (!said) throw new DeliveryError("answered, but not as PagerDuty does");
  const first = said.incidents[0]?.acknowledgements[0];
  return first ? { author: first.acknowledger.summary?.slice(0, 200) || "PagerDuty", at: Date.parse(first.at) } : null;
}

/** Asks about the open pages that have an unacknowledged incident. `round` counts up, so that many pages take turns. */
export async function fetchAcknowledgements(db: Db, receiver: string, settings: PagerDutySettings, round: number): Promise<void> {
  const open = new Map((await unacknowledgedIncidents(db)).map((incident) => [incident.id, incident]));
  if (open.size === 0) return;
  const pages = (await readEntriesFor(db, receiver)).flatMap(({ pageKey, delivered }) => {
    if (!delivered) return [];
    const covered = [delivered, ...(delivered.others ?? [])].flatMap(({ incident }) => open.get(incident) ?? []);
    // Acknowledging the page of a warning says nothing of the critical incident that it has become.
    const waiting = covered.filter(({ severity }) => severity === delivered.severity);
    return waiting.length > 0
      ? { key: dedupKey({ ...delivered, page: pageKey }, delivered.severity), alone: !delivered.others, waiting }
      : [];
  });
  const start = (round % Math.ceil(pages.length / MOST_IN_A_ROUND)) * MOST_IN_A_ROUND;
  for (const { key, alone, waiting } of pages.slice(start, start + MOST_IN_A_ROUND)) {
    const given = await acknowledgementOf(key, settings);
    if (!given) continue;
    // Whoever acknowledged a storm's page has not seen the incidents that joined it later.
    for (const { id, severity } of waiting.filter(({ opened_at }) => alone || opened_at <= given.at)) {
      await acknowledge(db, { incident: id, severity, author: given.author, note: "In PagerDuty", at: Date.now() });
    }
  }
}
