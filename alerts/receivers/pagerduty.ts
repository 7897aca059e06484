import { hash } from "node:crypto";
import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import type { Level, Message, Report } from "@/lib/engine/notify/message";
import { cardOf, clip } from "./card";
import { expectSuccess, plainText, quote, readAnswer, request } from "./http";
import { defineReceiver } from "./receiver";

const MOST = { summary: 1024, field: 255, alertBytes: 400_000 }; // An event may be 512 KB in all.

/** A trigger on an open alert pages nobody anew, so each severity is an alert of its own. */
export const dedupKey = ({ page, incident }: Pick<Report, "page" | "incident">, severity: Level): string =>
  `thump-${hash("sha256", `${page ?? incident} ${severity}`)}`;

const refusal = z.object({ message: z.string().optional(), errors: z.array(z.string()).default([]) });

function alertLines({ alerts, others = [] }: Report): string[] {
  let bytes = 0;
  const lines = alerts
    .map(
      ({ rule, subject, ended }) => `${ended?.how ?? "firing"}: ${rule} on ${subject.name}${subject.vhost ? ` in ${subject.vhost}` : ""}`,
    )
    .concat(others.map(({ title }) => `also: ${title}`));
  const kept = lines.filter((line) => (bytes += Buffer.byteLength(JSON.stringify(line)) + 1) <= MOST.alertBytes);
  return kept.length < lines.length ? [...kept, `and ${lines.length - kept.length} more`] : kept;
}

function trigger(message: Message, report: Report, publicUrl: string) {
  const { headline, paragraphs, figures, place, links } = cardOf({ ...message, reports: [report] }, publicUrl);
  const [{ rule, subject, team, diagnosis }] = report.alerts;
  return {
    event_action: "trigger",
    dedup_key: dedupKey(report, report.severity),
    client: "Thump",
    client_url: links[0]?.url,
    links: links.map(({ label, url }) => ({ href: url, text: label })),
    payload: {
      summary: clip(`${headline}. ${paragraphs[0] ?? ""}`, MOST.summary),
      source: clip(report.cluster || "Thump", MOST.field),
      severity: report.severity,
      timestamp: new Date(report.openedAt).toISOString(),
      component: clip(subject.name, MOST.field),
      group: team ? clip(team, MOST.field) : undefined,
      class: rule,
      custom_details: {
        diagnosis: paragraphs,
        cause: diagnosis.cause,
        figures: figures.map(({ label, value }) => `${label}: ${value}`),
        where: place,
        alerts: alertLines(report),
        incident: report.incident,
        message: message.id,
      },
    },
  };
}

export function pagerEvents(message: Message, report: Report, publicUrl: string): { event_action: string; dedup_key: string }[] {
  const act = (action: string, severity: Level) => ({ event_action: action, dedup_key: dedupKey(report, severity) });
  const outgrown = report.was ? [act("resolve", report.was)] : [];
  if (report.ended) return [act("resolve", report.severity), ...outgrown];
  if (report.reason === "acknowledged") return [act("acknowledge", report.severity)];
  return [trigger(message, report, publicUrl), ...outgrown];
}

const schema = z.strictObject({
  routing_key: z
    .string()
    .trim()
    .length(32, "must be the 32 characters of an Events API v2 integration key")
    .describe("The integration key."),
  url: httpUrl.default("https://events.pagerduty.com/v2/enqueue").describe("The Events API; in the EU, on events.eu.pagerduty.com."),
  api_key: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be a REST API key")
    .optional()
    .describe("A read-only REST API key. With it, an acknowledgement in PagerDuty counts in Thump."),
  api_url: httpUrl.default("https://api.pagerduty.com").describe("The REST API; in the EU, on api.eu.pagerduty.com."),
});

export type PagerDutySettings = z.output<typeof schema>;

export const pagerduty = defineReceiver({
  schema,
  capabilities: { pages: true, updates: true },
  address: ({ routing_key }) => [routing_key],
  // About 120 events a minute for a key.
  spacingMs: 500,
  async send(message, { routing_key, url }, { publicUrl, signal }) {
    for (const event of message.reports.flatMap((report) => pagerEvents(message, report, publicUrl))) {
      const answer = await request(url, JSON.stringify({ routing_key, ...event }), signal);
      const said = readAnswer(answer, refusal);
      const explanation = said ? [said.message, ...said.errors].filter(Boolean).join(": ") : plainText(answer);
      // A wrong or deleted key gets a 400, as a bad event does.
      expectSuccess(answer, /routing.key/i.test(answer.body) ? [400] : [], quote(explanation, routing_key));
    }
    return undefined;
  },
});
