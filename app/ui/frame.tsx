import type { ReactNode } from "react";
import { TabTitle } from "@/app/shell/tab";

interface PageProps {
  /** Also the browser tab's title. */
  title: string;
  /** Before the title. */
  icon?: ReactNode;
  /** A line under the title. */
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A page's heading, and its sections in one column. */
export function Page({ title, icon, lead, actions, children }: PageProps) {
  return (
    <div className="flex flex-col gap-4">
      <TabTitle page={title} />
      <header className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-[1_1_11rem]">
          <h1 className="flex gap-2 text-lg font-semibold tracking-tight wrap-anywhere sm:text-xl">
            {icon && <span>{icon}</span>}
            {title}
          </h1>
          {lead && <div className="mt-1 text-muted wrap-anywhere">{lead}</div>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface PanelProps {
  title: ReactNode;
  /** Quiet text beside the title. */
  note?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, note, actions, flush, children }: PanelProps) {
  return (
    <section className="min-w-0 overflow-hidden rounded-lg border bg-surface">
      <header className="flex min-h-11 flex-wrap items-center gap-x-3 gap-y-1 px-4 py-1.5">
        <h2 className="font-semibold wrap-anywhere">{title}</h2>
        {note && <div className="text-xs text-muted">{note}</div>}
        {actions && <div className="ml-auto flex items-center gap-2">{actions}</div>}
      </header>
      <div className={flush ? "border-t" : "px-4 pb-4"}>{children}</div>
    </section>
  );
}

/** A row of `Stat`s that wraps. */
export function Stats({ children }: { children: ReactNode }) {
  return <dl className="grid grid-cols-[repeat(auto-fit,minmax(8rem,1fr))] gap-x-6 gap-y-4">{children}</dl>;
}

export function Stat({ label, value, note }: { label: ReactNode; value: ReactNode; note?: ReactNode }) {
  return (
    <div className="min-w-0">
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="mt-0.5 text-lg font-semibold tracking-tight tabular-nums wrap-anywhere">{value}</dd>
      {note && <dd className="text-xs text-muted">{note}</dd>}
    </div>
  );
}

/** A neutral label: a team, a role, "estimated". */
export function Tag({ children }: { children: ReactNode }) {
  return (
    <span className="inline-block max-w-full truncate rounded border px-1.5 align-middle text-xs/4.5 font-normal text-muted">
      {children}
    </span>
  );
}
