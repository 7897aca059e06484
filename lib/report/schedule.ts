import { DateTime } from "luxon";
import { DAYS } from "@/lib/config/delivery";
import type { ReportSchedule } from "@/lib/config/reports";

/** When the report was due, if that was within the last day. A worker that was stopped for longer skips that week's. */
export function dueAt({ day, at, timezone }: ReportSchedule, now: number): number | null {
  const today = DateTime.fromMillis(now, { zone: timezone }).startOf("day");
  const times = [today, today.minus({ days: 1 })]
    .filter(({ weekday }) => DAYS[weekday - 1] === day)
    .map((date) => date.set({ hour: Math.floor(at / 60), minute: at % 60 }).toMillis());
  return times.find((time) => time <= now && now - time < 86_400_000) ?? null;
}
