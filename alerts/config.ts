/** Binds the rules and receivers that Thump has to the config's schema. */
import { existsSync } from "node:fs";
import type { Config } from "@/lib/config/config";
import { type ConfigSource, loadConfig } from "@/lib/config/load";
import type { Vocabulary } from "@/lib/config/vocabulary";
import type { Environment } from "@/lib/config/variables";
import { RULES } from "@/lib/engine/rules/registry";
import { parseAddress } from "@/lib/rabbitmq/http/address";
import { RECEIVERS } from "./receivers/registry";

export const VOCABULARY: Vocabulary = { rules: RULES, receivers: RECEIVERS, checkAddress: parseAddress };

export const DEFAULT_FILES = ["thump.yaml", "thump.yml"] as const;

/** `file` if given, or else THUMP_CONFIG, or else thump.yaml if it exists. */
export function configSource(env: Environment, file?: string | null): ConfigSource {
  return { file: file || env.THUMP_CONFIG || (DEFAULT_FILES.find((name) => existsSync(name)) ?? null), env, vocabulary: VOCABULARY };
}

/** Throws an Error whose message, a line a problem, is fit to print. */
export const loadThumpConfig = (env: Environment, file?: string): Config => loadConfig(configSource(env, file));
