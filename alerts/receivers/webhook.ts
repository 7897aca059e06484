import { createHash } from "node:crypto";
import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import { alertKey } from "@/lib/engine/incidents/incident";
import type { Message } from "@/lib/engine/notify/message";
import { expectSuccess, headers, request, withoutCredentials } from "./http";
import { type LabelledAlert, type Pairs, labelled } from "./labels";
import { defineReceiver } from "./receiver";

/** Go's zero time, which is what Alertmanager gives an alert that has not ended. */
const NOT_ENDED = "0001-01-01T00:00:00Z";

const common = ([first = {}, ...rest]: Pairs[]) =>
  Object.fromEntries(Object.entries(first).filter(([key, value]) => rest.every((pairs) => pairs[key] === value)));

export interface WebhookPayload {
  version: "4";
  groupKey: string;
  truncatedAlerts: 0;
  status: Status;
  receiver: string;
  groupLabels: Pairs;
  commonLabels: Pairs;
  commonAnnotations: Pairs;
  externalURL: string;
  alerts: (LabelledAlert & { status: Status; endsAt: string; fingerprint: string })[];
}

type Status = "firing" | "resolved";

export function webhookPayload({ receiver, reports }: Message, publicUrl: string): WebhookPayload {
  const alerts = reports.flatMap((report) =>
    report.alerts.map((alert) => ({
      status: (alert.ended ? "resolved" : "firing") as Status,
      ...labelled(report, alert, publicUrl),
      endsAt: alert.ended ? new Date(alert.ended.at).toISOString() : NOT_ENDED,
      // It leaves the severity out, so an alert that gets worse stays the same alert.
      fingerprint: createHash("sha256")
        .update(alertKey(alert.rule, { ...alert.subject, cluster: report.formerCluster ?? alert.subject.cluster }))
        .digest("hex")
        .slice(0, 16),
    })),
  );
  const [{ incident, cluster }] = reports;
  const commonLabels = common(alerts.map(({ labels }) => labels));
  return {
    version: "4",
    groupKey: reports.length > 1 ? `already-so:${cluster}` : incident,
    truncatedAlerts: 0,
    status: alerts.some(({ status }) => status === "firing") ? "firing" : "resolved",
    receiver,
    groupLabels: cluster ? { cluster } : {},
    commonLabels,
    commonAnnotations: common(alerts.map(({ annotations }) => annotations)),
    externalURL: publicUrl,
    alerts,
  };
}

const secret = z
  .string()
  .trim()
  .refine(
    (typed) =>
      z
        .base64()
        .min(1)
        .safeParse(typed.replace(/^whsec_/, "")).success,
    "must be base64, as from `openssl rand -base64 32`",
  );

export const webhook = defineReceiver({
  schema: z.strictObject({
    url: httpUrl.describe("Where to POST Alertmanager's version 4 payload."),
    headers,
    secret: secret.optional().describe("Signs each request as Standard Webhooks does. Base64, with or without whsec_ before it."),
  }),
  capabilities: { updates: true },
  address: ({ url }) => [withoutCredentials(url)],
  spacingMs: 0,
  async send(message, settings, { publicUrl, signal }) {
    const json = JSON.stringify(webhookPayload(message, publicUrl));
    const now = new Date();
    const own: Pairs = { "webhook-id": message.id, "webhook-timestamp": String(Math.floor(now.getTime() / 1000)) };
    if (settings.secret) {
      const { Webhook } = await import("standardwebhooks");
      own["webhook-signature"] = new Webhook(settings.secret).sign(message.id, now, json);
    }
    expectSuccess(await request(settings.url, json, signal, { ...settings.headers, ...own }));
    return undefined;
  },
});
