/** The config file's shape. The types, the JSON Schema and the reference all come from it. */
import * as z from "zod";
import { accessKeys } from "./access";
import { auditKeys } from "./audit";
import { deliveryKeys } from "./delivery";
import { DEFAULT_CLUSTER, splitAddresses } from "./environment";
import { oauthKeys } from "./oauth";
import { QUEUE_TYPES, type QueueMatch, ROLES } from "./policy";
import { reportKeys } from "./reports";
import { rulesSchemas } from "./rules-schema";
import { serviceKeys } from "./services";
import { duration, globs, httpUrl, oneOf, oneOrMore, size, toggle } from "./values";
import type { Service, Vocabulary } from "./vocabulary";

const word = z.string().trim().min(1);

const address = (check: Vocabulary["checkAddress"], service: Service): z.ZodString =>
  word.superRefine((typed, context) => {
    try {
      if (!typed.includes("${")) for (const one of splitAddresses(typed)) check?.(one, service);
    } catch (error) {
      context.addIssue({ code: "custom", message: (error as Error).message });
    }
  });

const addresses = (check: Vocabulary["checkAddress"], service: Service): z.ZodType<string[]> =>
  oneOrMore(address(check, service))
    .transform((typed) => typed.flatMap(splitAddresses))
    .meta({ kind: "URL or list of URLs" });

const tls = z
  .strictObject({
    ca_file: word.optional().describe("PEM file of the authority that signed the broker's certificate."),
    cert_file: word.optional().describe("PEM file of a client certificate."),
    key_file: word.optional().describe("PEM file of that certificate's key."),
    server_name: word.optional().describe("The name to expect in the broker's certificate, if not the URL's."),
    verify: toggle.optional().meta({ description: "Whether to check the broker's certificate.", default: "on" }),
  })
  .refine((keys) => !keys.cert_file === !keys.key_file, "needs both cert_file and key_file, or neither");

const connectionKeys = (check: Vocabulary["checkAddress"]) => ({
  name: word
    .optional()
    .meta({ description: "Names the cluster in pages and messages. Its alerts and history go by it.", default: DEFAULT_CLUSTER }),
  url: addresses(check, "management")
    .optional()
    .describe("The management API, or one address a node: any that answers will do. Left out, `RABBITMQ_URL`."),
  username: word.optional().describe("A user with the `monitoring` tag."),
  password: z.string().optional().describe("That user's password, usually `${NAME}`."),
  password_file: word.optional().describe("A file that holds the password."),
  oauth: oauthKeys.optional().describe("Signs in with OAuth 2 tokens, in place of a user and password."),
  metrics_url: addresses(check, "metrics")
    .optional()
    .describe("The Prometheus plugin's address on each node, or `off`. By default Thump looks for it."),
  tls: tls.optional().describe("For a private authority or a client certificate."),
  proxy: address(check, "proxy").optional().describe("An HTTP proxy to reach the cluster through. Proxies in the environment are ignored."),
  observe_for: duration.prefault("0s").describe("For this long after Thump first sees the cluster, incidents stay on the dashboard."),
});

const matchKeys = z.strictObject({
  cluster: globs.optional().describe("The cluster's name."),
  vhost: globs.optional().describe("The virtual host."),
  name: globs.optional().describe("The queue's name."),
  type: oneOrMore(oneOf(QUEUE_TYPES))
    .optional()
    .meta({ description: "The queue's type.", kind: QUEUE_TYPES.join(", ") }),
});

const scope = z.union([matchKeys, globs.transform((name): QueueMatch => ({ name }))]);

const boundInclude = z.strictObject({
  path: oneOrMore(word).meta({ description: "The team's files.", kind: "files, folders or globs" }),
  team: word.describe("The team. The files' entries, routes and maintenance windows hold for it alone."),
  scope: scope
    .optional()
    .meta({ description: "The team's queues, written as a `match`. Its entries reach no others.", kind: "globs, or keys" }),
});

const entryKeys = {
  match: z
    .union([matchKeys, globs])
    .optional()
    .transform((match = {}): QueueMatch => (Array.isArray(match) ? { name: match } : match))
    .meta({ description: "A glob on the name, or the keys below. Left out, every queue.", kind: "globs, or keys" }),
  scope: scope.optional().meta({ description: "A second `match` that must hold too. A bound `include` sets it.", kind: "globs, or keys" }),
  team: word.optional().describe("Who owns these queues. Routes can match on it."),
  runbook: httpUrl.optional().describe("Linked from every alert on these queues."),
  role: oneOf(ROLES).optional().describe("Overrules the role that Thump infers."),
  source: word.optional().describe("For an error queue: the queue, in the same vhost, whose failures it takes."),
  critical: toggle.optional().describe("Whether the audit holds these queues to a higher standard."),
};

// node-cron restarts its steps every minute, so it can keep only these.
const pollInterval = duration.refine(
  (seconds) => Number.isInteger(seconds) && 60 % seconds === 0,
  "must divide a minute: 1s, 2s, 3s, 4s, 5s, 6s, 10s, 12s, 15s, 20s, 30s or 1m",
);

const history = z
  .strictObject({
    full: duration
      .refine((seconds) => seconds >= 3600, "must be at least 1h")
      .prefault("7d")
      .describe("How long every poll is kept. Replays reach this far back."),
    coarse: duration.prefault("90d").describe("How long coarser history, with its peaks, is kept for charts."),
    max_disk: size
      .refine((bytes) => bytes >= 1e6, "must be at least 1MB")
      .prefault("5GB")
      .describe("Past this, the oldest history goes first."),
  })
  .refine(({ full, coarse }) => coarse >= full, { path: ["coarse"], message: "must be at least as long as full" });

function receiverSchema(kinds: Vocabulary["receivers"]): z.ZodType<{ name: string; kind: string; settings: unknown }> {
  const names = Object.keys(kinds);
  const settings = Object.fromEntries(Object.entries(kinds).map(([kind, { schema }]) => [kind, schema.optional()]));
  return z.strictObject({ name: word.describe("What routes call it."), ...settings }).transform(({ name, ...given }, context) => {
    const [first, second] = Object.entries(given);
    if (first && !second) return { name, kind: first[0], settings: first[1] };
    if (context.issues.length > 0) return z.NEVER;
    context.addIssue({ code: "custom", message: `need exactly one of ${names.join(", ")} each` });
    return z.NEVER;
  });
}

// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- the type is inferred from the schema
export function configKeys({ rules, receivers, checkAddress }: Vocabulary) {
  const { anywhere, forQueues } = rulesSchemas(rules);
  const cluster = z
    .strictObject({ ...connectionKeys(checkAddress), rules: anywhere.describe("Rule settings for this cluster.") })
    .refine((keys) => keys.password === undefined || !keys.password_file, {
      path: ["password_file"],
      message: "cannot go with password",
    })
    .refine((keys) => !keys.oauth || (keys.username ?? keys.password ?? keys.password_file) === undefined, {
      path: ["oauth"],
      message: "cannot go with username, password or password_file",
    });
  const entry = z.strictObject({ ...entryKeys, rules: forQueues.describe("Rule settings for these queues.") });
  return {
    include: oneOrMore(z.union([word, boundInclude]))
      .optional()
      .meta({ description: "More config files, relative to this one.", kind: "files, folders or globs" }),
    poll_interval: pollInterval.prefault("5s").describe("How often each cluster is polled. It must divide a minute."),
    heartbeat_url: httpUrl
      .optional()
      .describe("Called while polling and delivery work, so that something outside notices when Thump dies."),
    history: history.prefault({}).describe("What is kept, and for how long."),
    clusters: z.array(cluster).default([]).describe("The brokers to watch. With none, the one at `RABBITMQ_URL`."),
    rules: anywhere.describe("Rule settings for everything."),
    queues: z.array(entry).default([]).describe("Every entry that matches a queue applies to it; later ones win, value by value."),
    receivers: z.array(receiverSchema(receivers)).default([]).describe("Where messages can go."),
    ...serviceKeys,
    ...deliveryKeys,
    ...auditKeys,
    ...accessKeys,
    ...reportKeys,
  };
}

export type TypedConfig = z.output<z.ZodObject<ReturnType<typeof configKeys>>>;
export type TypedCluster = TypedConfig["clusters"][number];
