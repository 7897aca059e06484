import * as z from "zod";
import { day, timeOfDay, timeZone } from "./delivery";
import { oneOrMore } from "./values";

const word = z.string().trim().min(1);

const report = z.strictObject({
  team: word.optional().describe("Whose week it is. Left out, every team's together."),
  to: oneOrMore(word).meta({ description: "The receivers to send it to. Pagers take none.", kind: "text or list" }),
  day: day.prefault("mon").describe("The day on which it is sent."),
  at: timeOfDay.prefault("09:00").describe("When it is sent."),
  timezone: timeZone.prefault("UTC").describe("The zone whose clocks `at` goes by."),
});

export const reportKeys = { reports: z.array(report).default([]).describe("Weekly reports to send as messages.") };

export type ReportSchedule = z.output<typeof report>;
