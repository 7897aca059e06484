import { createHash } from "node:crypto";
import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import type { Level, Message, Report } from "@/lib/engine/notify/message";
import { cardOf, clip } from "./card";
import { expectSuccess, request } from "./http";
import { defineReceiver } from "./receiver";

const MOST = { summary: 1024, field: 255, alertBytes: 400_000 }; // An event may be 512 KB in all.

/** A trigger on an open alert pages nobody anew, so each severity is an alert of its own. */
const dedupKey = ({ incident }: Report, severity: Level) => `thump-${createHash("sha256").update(`${incident} ${severity}`).digest("hex")}`;

function alertLines({ alerts }: Report): string[] {
  let bytes = 0;
  const lines = alerts.map(
    ({ rule, subject, ended }) => `${ended?.how ?? "firing"}: ${rule} on ${subject.name}${subject.vhost ? ` in ${subject.vhost}` : ""}`,
  );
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

function events(message: Message, report: Report, publicUrl: string): object[] {
  const act = (action: string, severity: Level) => ({ event_action: action, dedup_key: dedupKey(report, severity) });
  const outgrown = report.was ? [act("resolve", report.was)] : [];
  if (report.ended) return [act("resolve", report.severity), ...outgrown];
  if (report.reason === "acknowledged") return [act("acknowledge", report.severity)];
  return [trigger(message, report, publicUrl), ...outgrown];
}

export const pagerduty = defineReceiver({
  schema: z.strictObject({
    routing_key: z
      .string()
      .trim()
      .length(32, "must be the 32 characters of an Events API v2 integration key")
      .describe("The integration key."),
    url: httpUrl.default("https://events.pagerduty.com/v2/enqueue").describe("The Events API; in the EU, on events.eu.pagerduty.com."),
  }),
  // About 120 events a minute for a key.
  spacingMs: 500,
  async send(message, { routing_key, url }, { publicUrl, signal }) {
    for (const event of message.reports.flatMap((report) => events(message, report, publicUrl))) {
      expectSuccess(await request(url, JSON.stringify({ routing_key, ...event }), signal));
    }
    return undefined;
  },
});
