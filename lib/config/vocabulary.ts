import type { z } from "zod";
import type { Capabilities } from "./policy";
import type { RuleDescription } from "./setting";

export type Service = "management" | "metrics" | "proxy";

export interface ReceiverKind<Schema extends z.ZodType = z.ZodType> {
  schema: Schema;
  capabilities: Capabilities;
  /** The settings that say where messages arrive. Only a hash of them is kept. */
  address(settings: z.output<Schema>): string[];
}

/** What the config needs to know of the parts that it sets up, so that a new rule or receiver changes nothing here. */
export interface Vocabulary {
  rules: readonly RuleDescription[];
  receivers: Readonly<Record<string, ReceiverKind>>;
  /** Throws an Error, free of secrets, for a broker's address that cannot be understood. */
  checkAddress?(typed: string, service: Service): unknown;
}
