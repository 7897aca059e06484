import * as z from "zod";
import { SEVERITIES } from "./severity";
import { duration, globs, oneOf, oneOrMore, quantityOrOff, refuse, toggle } from "./values";

export const DEFAULT_REMINDER_SECONDS = 4 * 3600;

export const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
const DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/** Which alerts a route, a maintenance window or a silence is about. */
export const alertMatch = z.strictObject({
  cluster: globs.optional().describe("The cluster's name."),
  vhost: globs.optional().describe("The virtual host."),
  queue: globs.optional().describe("The queue's name."),
  team: globs.optional().describe("The team that `queues` gives the queue."),
  service: globs.optional().describe("A service that consumes the queue, or that the alert is about."),
  rule: globs.optional().describe("The rule's id."),
  severity: oneOrMore(oneOf(SEVERITIES)).optional().describe("The alert's severity."),
});

const receivers = z.union([z.array(z.string()), z.string()]).transform((names) => [names].flat());

const route = z.strictObject({
  match: alertMatch.default({}).describe("The alerts that take this route; all of them if left out."),
  to: receivers.describe("The receivers to notify. An empty list notifies nobody."),
  remind: quantityOrOff("duration")
    .refine((seconds) => seconds === null || seconds > 0, "must be longer than 0 s; write `off` for no reminders")
    .default(DEFAULT_REMINDER_SECONDS)
    .describe("How often to notify them again while nobody has acknowledged."),
  escalate: z
    .strictObject({
      after: duration.describe("How long the incident may go unacknowledged."),
      to: receivers.describe("The receivers to notify then."),
    })
    .optional()
    .describe("Who else to notify when nobody acknowledges in time."),
  final: toggle.default(false).describe("Whether an alert that matches skips the routes below."),
});

/** Minutes since midnight. */
export const timeOfDay = z
  .string()
  .transform((typed, context) => {
    const [, hours, minutes] = /^(\d{1,2}):([0-5]\d)$/.exec(typed.trim()) ?? [];
    const minute = Number(hours) * 60 + Number(minutes);
    return minute <= 24 * 60 ? minute : refuse(context, "is not a time on the 24-hour clock, such as 02:30");
  })
  .meta({ kind: "time of day" });

export const day = z
  .string()
  .transform((typed, context) => {
    const word = typed.trim().toLowerCase();
    const found = DAYS.find((short, index) => word.startsWith(short) && DAY_NAMES[index]?.startsWith(word));
    return found ?? refuse(context, `is not a day; write ${DAYS.join(", ")}`);
  })
  .meta({ kind: DAYS.join(", "), examples: [...DAYS] });

export const timeZone = z
  .string()
  .transform((typed, context) => {
    try {
      return new Intl.DateTimeFormat("en-US", { timeZone: typed.trim() }).resolvedOptions().timeZone;
    } catch {
      return refuse(context, "is not a time zone, such as Europe/Berlin or UTC");
    }
  })
  .meta({ kind: "time zone" });

const maintenanceWindow = z
  .strictObject({
    name: z.string().optional().describe("What the window is for."),
    match: alertMatch.default({}).describe("The alerts to keep quiet; all of them if left out."),
    days: oneOrMore(day)
      .default([...DAYS])
      .describe("The days on which it starts."),
    from: timeOfDay.describe("When it starts."),
    to: timeOfDay.describe("When it ends; earlier than `from` means the next day."),
    timezone: timeZone.describe("The zone whose clocks `from` and `to` go by."),
  })
  .refine(({ from, to }) => from !== to, { path: ["to"], message: "is the same as `from`; a whole day is 00:00 to 24:00" });

/** The top-level keys that say who is notified, and when. None of them may hold a secret. */
export const deliveryKeys = {
  routes: z.array(route).default([]).describe("Who is notified of what. Every route that matches applies."),
  maintenance: z.array(maintenanceWindow).default([]).describe("Times, week after week, at which alerts are kept quiet."),
};

export type DeliveryPolicy = z.output<z.ZodObject<typeof deliveryKeys>>;
export type AlertMatch = z.output<typeof alertMatch>;
export type MaintenanceWindow = z.output<typeof maintenanceWindow>;
