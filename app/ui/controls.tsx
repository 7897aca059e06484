"use client";
import { ChevronDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { Link } from "./link";

const BUTTON =
  "inline-flex h-11 shrink-0 items-center justify-center gap-1.5 rounded-md border px-3 text-sm font-medium whitespace-nowrap sm:h-8 [&>svg]:size-3.5";
const look = (primary?: boolean): string =>
  `${BUTTON} disabled:opacity-50 ${primary ? "border-ink bg-ink text-surface hover:bg-soft" : "border-edge bg-surface text-ink hover:bg-raised"}`;

export function Button({ primary, ...props }: ComponentProps<"button"> & { primary?: boolean }) {
  return <button type="button" className={look(primary)} {...props} />;
}

/** Looks like a button. A download or another site's page gets a plain anchor. */
export function LinkButton({ href, ...props }: ComponentProps<"a"> & { href: string }) {
  if (!href.startsWith("/")) return <a href={href} target="_blank" rel="noreferrer" className={look()} {...props} />;
  if (props.download) return <a href={href} className={look()} {...props} />;
  return <Link href={href} className={look()} {...props} />;
}

interface FieldProps extends ComponentProps<"input"> {
  label: ReactNode;
  hint?: ReactNode;
  /** Shown in place of the hint. */
  error?: string | null;
}

/** A labelled input. */
export function Field({ label, hint, error, className = "", ...input }: FieldProps) {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="text-xs font-medium text-soft">
        {label}
      </label>
      <input id={id} className={`control w-full ${className}`} aria-invalid={Boolean(error)} aria-describedby={`${id}-note`} {...input} />
      <div id={`${id}-note`} aria-live="polite" className={`text-xs empty:hidden ${error ? "text-critical" : "text-muted"}`}>
        {error || hint}
      </div>
    </div>
  );
}

interface ChoiceProps<Value extends string> {
  /** For screen readers. */
  label: string;
  value: Value | null;
  options: readonly { value: Value; label: string }[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <span className="relative inline-flex max-w-56 items-center max-sm:flex-auto">
      <select
        aria-label={label}
        className="control w-full appearance-none truncate pr-7"
        value={value ?? ""}
        onChange={({ target }) => onChange(target.value as Value)}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute right-2 size-3.5 text-muted" />
    </span>
  );
}

/** A few choices side by side. */
export function Segmented<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <div role="group" aria-label={label} className="inline-flex max-w-full overflow-x-auto rounded-md border bg-raised p-0.5">
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
          className="h-11 max-sm:min-w-10 flex-auto rounded-sm px-2 text-xs font-medium whitespace-nowrap text-muted -outline-offset-2 hover:text-ink aria-pressed:bg-chosen aria-pressed:text-ink aria-pressed:shadow-xs sm:h-6.5"
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
