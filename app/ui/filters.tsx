"use client";
import type { ReactNode } from "react";
import { Button, Select } from "./controls";

interface Props<Key extends string> {
  /** What is searched, in the plural. */
  what: string;
  placeholder: string;
  keys: Key[];
  /** Empty for any. */
  values: Record<NoInfer<Key> | "search", string>;
  choices: Partial<Record<NoInfer<Key>, string[]>> | undefined;
  onChange(changed: Record<string, string>): void;
  onReset?(): void;
  /** Further controls, after the search box. */
  children?: ReactNode;
}

/** Not everything has one of these, so even a single value narrows the list. */
const OPTIONAL = ["team", "service"];

/** A search box, and a choice for each key that can narrow the list. */
export function Filters<Key extends string>({ what, placeholder, keys, values, choices, onChange, onReset, children }: Props<Key>) {
  return (
    <search className="flex flex-wrap gap-2">
      <input
        type="search"
        aria-label={`Search ${what}`}
        placeholder={placeholder}
        maxLength={255}
        className="control w-full sm:w-64"
        value={values.search}
        onChange={({ target }) => onChange({ search: target.value })}
      />
      {children}
      {keys.map((key) => {
        const known = [...new Set([...(choices?.[key] ?? []), values[key]])].filter(Boolean);
        const options = [{ value: "", label: `Any ${key}` }, ...known.map((value) => ({ value, label: value }))];
        const narrows = values[key] || known.length > (OPTIONAL.includes(key) ? 0 : 1);
        return (
          narrows && <Select key={key} label={key} value={values[key]} options={options} onChange={(value) => onChange({ [key]: value })} />
        );
      })}
      {onReset && <Button onClick={onReset}>Reset</Button>}
    </search>
  );
}
