import { setTimeout } from "node:timers/promises";
import * as z from "zod";
import { httpUrl, oneOrMore } from "@/lib/config/values";
import type { Report, ReportedAlert } from "@/lib/engine/notify/message";
import { expectSuccess, headers, request, withoutCredentials } from "./http";
import { labelled } from "./labels";
import { defineReceiver } from "./receiver";

/** Firing alerts are sent again every minute. They last far longer, so that a Thump that is down does not read as a recovery. */
const LASTS_MS = 3_600_000;

/** Once one peer has the alerts, how long the others may take. */
const STRAGGLERS_MS = 1000;

function entries(report: Report, alert: ReportedAlert, publicUrl: string, now: number) {
  const entry = (one: ReportedAlert, endsAt: number) => ({
    ...labelled(report, one, publicUrl),
    endsAt: new Date(Math.max(endsAt, one.firedAt)).toISOString(),
  });
  // Severity is a label, so to Alertmanager an alert that got worse is a new one, and the old one must be ended.
  const outgrown = alert.was ? [entry({ ...alert, severity: alert.was }, now)] : [];
  return [...outgrown, entry(alert, alert.ended?.at ?? now + LASTS_MS)];
}

export const alertmanager = defineReceiver({
  schema: z.strictObject({ url: oneOrMore(httpUrl).describe("Alertmanager's address, or that of every peer."), headers }),
  capabilities: { updates: true, forgets: true },
  address: ({ url }) => url.map(withoutCredentials).sort(),
  spacingMs: 0,
  async send({ reports }, settings, { publicUrl, signal }) {
    const now = Date.now();
    const json = JSON.stringify(reports.flatMap((report) => report.alerts.flatMap((alert) => entries(report, alert, publicUrl, now))));
    const posts = settings.url.map(async (base) => {
      const url = new URL(base);
      url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/*$/, "/api/v2/alerts");
      expectSuccess(await request(url.href, json, signal, settings.headers));
    });
    await Promise.any(posts).catch((all: AggregateError) => Promise.reject(all.errors[0]));
    await Promise.race([Promise.allSettled(posts), setTimeout(STRAGGLERS_MS, undefined, { ref: false })]);
    return undefined;
  },
});
