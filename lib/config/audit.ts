import * as z from "zod";
import { duration, globs, oneOf } from "./values";

/** Riskiest first. */
export const FINDING_IDS = [
  "critical-not-durable",
  "critical-on-one-node",
  "dead-letters-go-nowhere",
  "delivery-limit-drops",
  "auto-ack",
  "no-confirms",
  "steady-unroutable",
  "mirroring-policy",
  "unlimited-prefetch",
  "shared-connection",
  "unreplicated-quorum",
  "even-quorum",
  "hoarding-consumer",
  "steady-churn",
  "prefetch-too-high",
  "prefetch-too-low",
  "get-loop",
  "redeliveries",
] as const;

export type FindingId = (typeof FINDING_IDS)[number];

const places = z.strictObject({
  cluster: globs.optional().describe("The cluster's name."),
  vhost: globs.optional().describe("The virtual host."),
  name: globs.optional().describe("The name of the queue, client or policy, as the audit shows it."),
});

const acceptance = z.strictObject({
  finding: oneOf(FINDING_IDS).describe("The finding's id."),
  match: z
    .union([places, globs.transform((name): z.output<typeof places> => ({ name }))])
    .default({})
    .describe("Where it is accepted: a glob on the name, or { cluster, vhost, name }. Everywhere, if left out."),
  reason: z.string().trim().min(1, "must say why").describe("Why this is fine here. It is shown beside the finding."),
});

/** Within one data centre. */
export const USUAL_ROUND_TRIP_SECONDS = 0.002;

export const auditKeys = {
  audit: z
    .strictObject({
      accept: z.array(acceptance).default([]).describe("Findings that are known and meant. They no longer fail the audit."),
      round_trip: duration
        .refine((seconds) => seconds > 0 && seconds <= 60, "must be above zero and at most 1m")
        .default(USUAL_ROUND_TRIP_SECONDS)
        .describe("From consumers to the broker and back, which the broker cannot see. Advice on prefetch rests on it."),
    })
    .prefault({})
    .describe("The design audit."),
};

export type AuditPolicy = z.output<z.ZodObject<typeof auditKeys>>;
