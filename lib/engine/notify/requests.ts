/** What people send to silence or acknowledge, whether through the API or the command. */
import { DateTime } from "luxon";
import * as z from "zod";
import { alertMatch } from "@/lib/config/delivery";
import { matchesAny } from "@/lib/config/glob";
import { suggest } from "@/lib/config/suggest";
import { duration } from "@/lib/config/values";
import { RULES } from "@/lib/engine/rules/registry";
import { MOST_PATTERNS, type Silence, hasTooManyPatterns } from "./silence";

const LONGEST_SILENCE_MS = 366 * 86_400_000;

const RULE_IDS = RULES.map(({ id }) => id);

const words = (most: number) => z.string("is needed").trim().min(1, "is needed").max(most, `is longer than ${most} characters`);

/** A time without a zone would mean one thing here and another on the server. */
const readTime = (typed: string) =>
  /\d:\d\d.*(Z|[+-]\d\d(:?\d\d)?)$/i.test(typed) ? DateTime.fromISO(typed.replace(" ", "T")).toMillis() : NaN;

/** The lower bound catches seconds given for milliseconds. */
const moment = z
  .union([z.number(), z.string().trim().transform(readTime)])
  .refine(
    (at) => Number.isSafeInteger(at) && at > 1e12,
    "must be a time with its zone, such as 2030-01-31T18:00+01:00, or milliseconds since the epoch",
  );

/** Comes first, since checking each glob compiles it. */
const boundedMatch = z.custom<z.input<typeof alertMatch>>((match) => typeof match !== "object" || !match || !hasTooManyPatterns(match), {
  message: `has more than ${MOST_PATTERNS} patterns, counting each alternative in braces`,
});

const silenceMatch = boundedMatch.pipe(alertMatch).superRefine((match, context) => {
  const globs = Object.values(match)
    .flat()
    .filter((glob) => glob !== undefined);
  if (globs.length === 0) context.addIssue("say what to silence; for everything, give * as the cluster");
  const unknown = match.rule?.find((glob) => !RULE_IDS.some((id) => matchesAny([glob], id)));
  if (unknown !== undefined) context.addIssue(`no rule is called "${unknown}"; ${suggest(unknown, RULE_IDS)}`);
});

const silenceFields = z.strictObject({
  match: silenceMatch,
  reason: words(1000),
  author: words(200).optional(),
  startsAt: moment.optional(),
  endsAt: moment.optional(),
  duration: duration.optional(),
});

export type SilenceRequest = z.input<typeof silenceFields>;

export type WantedSilence = Omit<Silence, "id" | "author"> & { author?: string };

export const silenceRequest = (now: number): z.ZodType<WantedSilence> =>
  silenceFields.transform(({ duration, ...asked }, context) => {
    const refuse = (message: string) => (context.addIssue(message), z.NEVER);
    if ((duration === undefined) === (asked.endsAt === undefined)) return refuse("give either a duration or an end");
    const startsAt = asked.startsAt ?? now;
    const endsAt = asked.endsAt ?? Math.round(startsAt + (duration ?? 0) * 1000);
    if (endsAt <= Math.max(now, startsAt)) return refuse("the end must be in the future, and after the start");
    if (endsAt - now > LONGEST_SILENCE_MS)
      return refuse("a silence ends within a year; to stop a rule for good, switch it off in the config");
    return { ...asked, startsAt: Math.max(now, startsAt), endsAt };
  });

export const acknowledgementRequest = z.strictObject({
  incident: words(200),
  author: words(200).optional(),
  note: z
    .string()
    .trim()
    .max(1000, "is longer than 1000 characters")
    .nullish()
    .transform((note) => note || null),
});
