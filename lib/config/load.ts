import { createHash } from "node:crypto";
import * as z from "zod";
import { toConnections, toPolicy, withDestinations } from "./build";
import { commitOf } from "./commit";
import type { Config } from "./config";
import { environmentReceivers, publicUrl } from "./environment";
import { type OnRead, readConfigFiles } from "./files";
import { type Misplaced, checkAgainst } from "./issues";
import { type Located, child, itemsOf, toPlain } from "./located";
import type { Policy } from "./policy";
import { ConfigError, type ConfigProblem } from "./problem";
import { type TextOf, repeatedNames, unknownNames, unknownOwners } from "./references";
import { configKeys } from "./schema";
import type { Vocabulary } from "./vocabulary";
import { Secrets } from "./secrets";
import type { Environment } from "./variables";

export interface ConfigSource {
  /** Null for the environment alone. */
  file: string | null;
  env: Environment;
  vocabulary: Vocabulary;
  /** Files that are refused if they are empty, as a template that fails leaves them. */
  mustBeFilled?: string[];
  onRead?: OnRead;
}

/** As much as could be made of the config. */
export interface Inspection {
  problems: ConfigProblem[];
  /** Variables that are not set and secret files that are not there. The values that need them were not checked. */
  missing: ConfigProblem[];
  /** Those of `missing` without which a cluster cannot be reached. */
  missingForClusters: ConfigProblem[];
  /** Mistakes that only `thump check` fails on. */
  unknownOwners: ConfigProblem[];
  files: string[];
  /** Those of `files` that hold nothing, or only comments. */
  emptyFiles: string[];
  /** Its clusters lack whatever is `missing`; its receivers are left out if they lack anything. */
  config?: Omit<Config, "commit">;
}

function misplacedRules({ rules }: Vocabulary): Misplaced {
  return (key, path) => {
    if (!rules.some(({ id }) => id === key)) return undefined;
    return path.at(-1) === "rules"
      ? "it judges a cluster, so it goes under the top-level rules or a cluster's"
      : "a rule goes under rules:";
  };
}

function crossCheck(root: Located, receivers: string[], { rules }: Vocabulary, textOf: TextOf): ConfigProblem[] {
  const ruleIds = rules.map(({ id }) => id);
  const withoutUrl = itemsOf(child(root, "clusters")).filter((cluster) => !child(cluster, "url")?.value);
  return [
    ...repeatedNames(root, "clusters", textOf),
    ...repeatedNames(root, "receivers", textOf),
    ...withoutUrl.slice(1).map(({ origin }) => ({ origin, message: "this cluster needs a url: only one can be at RABBITMQ_URL" })),
    ...["routes", "reports"].flatMap((key) => unknownNames(child(root, key), "to", "receiver", receivers, textOf)),
    ...["routes", "maintenance"].flatMap((key) => unknownNames(child(root, key), "rule", "rule", ruleIds, textOf)),
  ];
}

/** Finds every problem at once, and throws for none of them. */
export function inspectConfig({ file, env, vocabulary, mustBeFilled, onRead = () => {} }: ConfigSource): Inspection {
  const { root, texts, empty, teams, problems } = readConfigFiles(file, onRead);
  for (const emptied of empty.filter((name) => mustBeFilled?.includes(name))) {
    problems.push({ origin: { file: emptied, line: 1 }, message: "the file has become empty; if that is meant, write {} in it" });
  }
  const isWhole = problems.length === 0;
  const secrets = new Secrets(env, onRead);
  const textOf: TextOf = (node) => (typeof node?.value === "string" ? secrets.fill(node.value, node).trim() : undefined);
  const plain = toPlain(root, secrets.fill) as Record<string, unknown>;

  function check<Value>(schema: z.ZodType<Value>): Value | undefined {
    const result = checkAgainst(schema, plain, root, misplacedRules(vocabulary));
    problems.push(...result.problems.filter(({ node }) => !secrets.missing.has(node)));
    return result.value;
  }
  const keys = configKeys(vocabulary);
  const setAside = z
    .unknown()
    .optional()
    .transform(() => undefined);
  const open = check(z.strictObject({ ...keys, receivers: setAside, heartbeat_url: setAside }));
  const secret = check(z.object({ receivers: keys.receivers, heartbeat_url: keys.heartbeat_url }));

  const named = itemsOf(child(root, "receivers")).map((node) => ({
    name: textOf(child(node, "name")) ?? "",
    kind: Object.keys(vocabulary.receivers).find((kind) => child(node, kind)) ?? "",
  }));
  const inFile = (name: string, url: string): boolean =>
    named.some((other) => other.name === name) || JSON.stringify(plain.receivers ?? "").includes(JSON.stringify(url));
  const fromEnvironment = environmentReceivers(env, vocabulary.receivers, inFile, problems);
  const receivers = [...named, ...fromEnvironment.map(({ name, kind }) => ({ name, kind, fromEnvironment: true as const }))].map((one) => ({
    ...one,
    capabilities: vocabulary.receivers[one.kind]?.capabilities ?? {},
  }));
  // A file that could not be read may hold the names that seem unknown.
  if (isWhole)
    problems.push(
      ...crossCheck(
        root,
        receivers.map(({ name }) => name),
        vocabulary,
        textOf,
      ),
    );

  const config = open && {
    policy: toPolicy(open, root, receivers),
    clusters: toConnections(open, root, env, secrets),
    receivers: withDestinations([...(secret?.receivers ?? []), ...fromEnvironment], vocabulary),
    pollIntervalSeconds: open.poll_interval,
    publicUrl: publicUrl(env, problems),
    heartbeatUrl: secret?.heartbeat_url ?? null,
    history: { detailSeconds: open.history.full, keepSeconds: open.history.coarse, maxBytes: open.history.max_disk },
    file,
    filledFiles: [...texts.keys()].filter((name) => !empty.includes(name)),
    hash: createHash("sha256")
      .update([...texts.values()].join("\0"))
      .digest("hex")
      .slice(0, 12),
  };
  const missingForClusters = secrets.missingUnder(child(root, "clusters"));
  return {
    problems,
    missing: secrets.missingUnder(root),
    missingForClusters,
    unknownOwners: isWhole ? unknownOwners(root, teams, textOf) : [],
    files: [...texts.keys()],
    emptyFiles: empty,
    config,
  };
}

/** The config to run with. Throws a ConfigError that lists everything wrong with it. */
export function loadConfig(source: ConfigSource): Config {
  const { problems, missing, files, config } = inspectConfig(source);
  if (!config || problems.length + missing.length > 0) throw new ConfigError([...problems, ...missing]);
  const destinations = new Map(config.receivers.map(({ name, destination }) => [name, destination]));
  const receivers = config.policy.receivers.map((receiver) => ({ ...receiver, destination: destinations.get(receiver.name) }));
  return { ...config, policy: { ...config.policy, receivers }, commit: commitOf(files) };
}

function withoutSecrets({ problems, missing, config }: Inspection): Omit<Config, "commit"> {
  if (problems.length > 0) throw new ConfigError(problems);
  if (!config || (missing.length > 0 && JSON.stringify(config.policy).includes("${"))) throw new ConfigError(missing);
  return config;
}

/** What judging takes, for which no secret need be at hand. */
export const loadWithoutSecrets = (source: ConfigSource): Pick<Config, "policy" | "pollIntervalSeconds" | "hash"> =>
  withoutSecrets(inspectConfig(source));

export const loadPolicy = (source: ConfigSource): Policy => loadWithoutSecrets(source).policy;

/** Enough to poll the brokers, for which the receivers' secrets need not be at hand. */
export function loadWithoutReceivers(source: ConfigSource): Pick<Config, "policy" | "clusters" | "pollIntervalSeconds"> {
  const inspection = inspectConfig(source);
  const config = withoutSecrets(inspection);
  if (inspection.missingForClusters.length > 0) throw new ConfigError(inspection.missingForClusters);
  return config;
}
