"use client";
import { type ReactNode, createContext, use } from "react";
import type { Gauge } from "@/lib/engine/views/queue-view";

export type State = Gauge["state"];

const ring = <circle cx="8" cy="8" r="5.75" />;

/** Each state has a shape of its own, so colour never stands alone. */
export const STATES: Record<State, { label: string; text: string; tint: string; shape: ReactNode }> = {
  critical: {
    label: "Critical",
    text: "text-critical",
    tint: "tint [--tint:var(--color-critical)]",
    shape: (
      <path
        fill="currentColor"
        stroke="none"
        fillRule="evenodd"
        d="M5.2 1.2h5.6l4 4v5.6l-4 4H5.2l-4-4V5.2zM7.2 4.3v4.7h1.6V4.3zm0 5.8v1.6h1.6v-1.6z"
      />
    ),
  },
  warning: {
    label: "Warning",
    text: "text-warning",
    tint: "tint [--tint:var(--color-amber)]",
    shape: <path className="fill-amber" stroke="none" fillRule="evenodd" d="M8 1l7.5 13.3H.5zM7.25 6v4h1.5V6zm0 5v1.5h1.5V11z" />,
  },
  pending: {
    label: "Pending",
    text: "text-warning",
    tint: "bg-surface",
    shape: (
      <>
        {ring}
        <path d="M8 5v3l2 1.5" />
      </>
    ),
  },
  unknown: {
    label: "Unknown",
    text: "text-muted",
    tint: "bg-surface",
    shape: <circle cx="8" cy="8" r="5.75" strokeDasharray="1.5 3" />,
  },
  ok: {
    label: "Healthy",
    text: "text-ok",
    tint: "bg-surface",
    shape: (
      <>
        {ring}
        <path d="M5.6 8.2l1.7 1.7 3.1-3.5" />
      </>
    ),
  },
  off: {
    label: "Off",
    text: "text-muted",
    tint: "bg-surface",
    shape: (
      <>
        {ring}
        <path d="M5.5 8h5" />
      </>
    ),
  },
};

const IsStale = createContext(false);

/** Marks its content as stale, so that whatever was healthy shows as unknown. */
export function Stale({ when, children }: { when: boolean; children: ReactNode }) {
  const stale = useIsStale() || when;
  return (
    <IsStale value={stale}>
      <div data-stale={stale} className="contents">
        {children}
      </div>
    </IsStale>
  );
}

export const useIsStale = (): boolean => use(IsStale);

const useShown = (state: State): State => (useIsStale() && state === "ok" ? "unknown" : state);

export function StateIcon({ state, labelled = true }: { state: State; labelled?: boolean }) {
  const { label, text, shape } = STATES[useShown(state)];
  return (
    <svg
      viewBox="0 0 16 16"
      className={`inline-block size-[1.15em] shrink-0 fill-none stroke-current stroke-[1.5] align-[-0.2em] ${text}`}
      strokeLinecap="round"
      strokeLinejoin="round"
      {...(labelled ? { role: "img", "aria-label": label } : { "aria-hidden": true })}
    >
      {shape}
    </svg>
  );
}

/** The shape, and the state's name or the words given. */
export function StateBadge({ state, children }: { state: State; children?: ReactNode }) {
  const { label, text } = STATES[useShown(state)];
  return (
    <span className={`inline-flex items-center gap-1.5 align-top font-medium whitespace-nowrap ${text}`}>
      <StateIcon state={state} labelled={false} />
      <span>{children ?? label}</span>
    </span>
  );
}
