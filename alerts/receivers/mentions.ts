import type { z } from "zod";
import { SEVERITIES, type Severity } from "@/lib/config/policy";
import { oneOf, oneOrMore } from "@/lib/config/values";
import { outranks } from "@/lib/engine/notify/message";
import type { Card } from "./card";

export interface Mentions {
  /** In the service's own markup. */
  mention: string[];
  mention_from: Severity;
}

export const mentionKeys = (one: z.ZodType<string, string>, about: string): { [Key in keyof Mentions]: z.ZodType<Mentions[Key]> } => ({
  mention: oneOrMore(one).default([]).describe(about),
  mention_from: oneOf(SEVERITIES).default("critical").describe("The lowest severity that mentions them."),
});

export const mentionsFor = ({ urgency }: Card, { mention, mention_from }: Mentions): string[] =>
  outranks(mention_from, urgency) ? [] : mention;
