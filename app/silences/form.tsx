"use client";
import { type FormEvent, useState } from "react";
import { Button, Field, Segmented } from "@/app/ui/controls";
import { useSend } from "@/app/ui/live";
import { useAuthor } from "./author";
import { Preview } from "./preview";

const LABELS = { cluster: "Cluster", vhost: "Vhost", queue: "Queue", service: "Service", rule: "Rule", team: "Team" };

/** Globs; an empty one matches anything. */
export type TypedMatch = Record<keyof typeof LABELS, string>;

const DURATIONS = ["30m", "2h", "8h", "1d", "7d"].map((value) => ({ value, label: value }));

export function AuthorField() {
  const { author, signedIn } = useAuthor();
  if (signedIn) return <input type="hidden" name="author" value={author ?? ""} />;
  return <Field key={author} label="Your name" name="author" autoComplete="name" required defaultValue={author ?? ""} />;
}

export function SilenceForm({ match, onMatch, onDone }: { match: TypedMatch; onMatch(match: TypedMatch): void; onDone(): void }) {
  const [duration, setDuration] = useState("2h");
  const { remember } = useAuthor();
  const create = useSend<object>("POST", "silences");
  const given = Object.fromEntries(Object.entries(match).filter(([, glob]) => glob !== ""));

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    remember(form);
    create.mutate({ match: given, duration, reason: form.get("reason"), author: form.get("author") }, { onSuccess: onDone });
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-3">
      <Field label="Reason" name="reason" required placeholder="Why nobody needs to hear of this" />
      <div className="grid grid-cols-[5rem_1fr] items-end gap-2 sm:grid-cols-[5rem_1fr_1fr]">
        <Field label="For" required value={duration} onChange={({ target }) => setDuration(target.value)} />
        <Segmented label="Usual lengths" value={duration} options={DURATIONS} onChange={setDuration} />
        <div className="max-sm:col-span-2">
          <AuthorField />
        </div>
      </div>
      <fieldset className="grid min-w-0 grid-cols-2 gap-2 sm:grid-cols-3">
        <legend className="mb-2 text-xs text-muted">Alerts must match every pattern that is filled in. * stands for anything.</legend>
        {(Object.keys(LABELS) as (keyof TypedMatch)[]).map((key) => (
          <Field
            key={key}
            label={LABELS[key]}
            placeholder="any"
            autoCapitalize="none"
            spellCheck={false}
            value={match[key]}
            onChange={({ target }) => onMatch({ ...match, [key]: target.value })}
          />
        ))}
      </fieldset>
      <Preview match={given} />
      {create.error && (
        <p role="alert" className="text-critical">
          {create.error.message}
        </p>
      )}
      <Button primary type="submit" disabled={create.isPending}>
        Create silence
      </Button>
    </form>
  );
}
