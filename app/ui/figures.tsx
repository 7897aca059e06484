"use client";
import { useStatus } from "@/app/shell/use-status";
import type { OldestAge } from "@/lib/engine/views/queue-view";
import { count, duration } from "@/lib/text/quantities";
import { clock } from "./clock";
import { usePreferences } from "./preferences";

export const UNKNOWN = "–";

/** An unknown value is a dash, never 0. */
export const known = (value: number | null | undefined, word: (value: number) => string): string =>
  value === null || value === undefined ? UNKNOWN : word(value);

/** An estimate is marked with ~, a lower bound with ≥. */
export function ageWords({ seconds, high, source }: OldestAge): string {
  const whole = Math.round(seconds);
  const mark = high === null ? "≥ " : source === "timestamp" || whole === 0 ? "" : "~";
  return mark + duration(whole);
}

/** Zero and unknown are dimmed, so that other values stand out. */
export function Figure({ value, word = count }: { value: number | null | undefined; word?: (value: number) => string }) {
  return <span className={value ? undefined : "text-muted"}>{known(value, word)}</span>;
}

export function Moment({ at, style = "full" }: { at: number; style?: "full" | "second" }) {
  return <time dateTime={new Date(at).toISOString()}>{clock(at, usePreferences().zone, style)}</time>;
}

/** Whole units, so that a figure does not flicker. */
export const roughly = (ms: number): string => duration(ms < 90_000 ? Math.max(1, Math.round(ms / 1000)) : Math.round(ms / 60_000) * 60);

/** "5 min ago" or "in 2 h", by the server's clock. */
export function Ago({ at, future }: { at: number; future?: boolean }) {
  const now = useStatus().status?.now;
  const exact = clock(at, usePreferences().zone, "full");
  return (
    <time dateTime={new Date(at).toISOString()} title={exact} className="whitespace-nowrap">
      {now === undefined ? exact : future ? `in ${roughly(at - now)}` : `${roughly(now - at)} ago`}
    </time>
  );
}
