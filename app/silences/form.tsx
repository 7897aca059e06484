"use client";
import { type FormEvent, useRef, useState } from "react";
import { useStatus } from "@/app/shell/use-status";
import { Button, Field, Segmented } from "@/app/ui/controls";
import { Moment } from "@/app/ui/figures";
import { useSend } from "@/app/ui/live";
import { readQuantity } from "@/lib/config/quantity";
import { matchOf } from "@/lib/engine/notify/silence-match";
import { duration as lengthInWords } from "@/lib/text/quantities";
import { useAuthor } from "./author";
import { LABELS, inFormWords } from "./labels";
import { Preview } from "./preview";

/** Globs, with commas between them; an empty one matches anything. */
export type TypedMatch = Record<keyof typeof LABELS, string>;

const DURATIONS = ["30m", "2h", "8h", "1d", "7d"].map((value) => ({ value, label: value }));

export function AuthorField() {
  const { author, signedIn } = useAuthor();
  if (signedIn) return <input type="hidden" name="author" value={author ?? ""} />;
  return (
    <Field
      key={author}
      label="Your name"
      name="author"
      autoComplete="name"
      required
      pattern=".*\S.*"
      title="A name, not only spaces"
      maxLength={200}
      defaultValue={author ?? ""}
    />
  );
}

const LONGEST_SECONDS = 366 * 86_400;

/** Seconds, or a sentence that says what to type instead. */
function readLength(typed: string): number | string {
  if (/\d\s*M(?![a-z])/.test(typed) && !/[A-LN-Z]/.test(typed))
    return "M could mean minutes or months. Write 2m for minutes, or 60d for days.";
  const seconds = readQuantity("duration", typed);
  if (typeof seconds === "string") return `The length ${seconds}.`;
  return seconds > 0 && seconds <= LONGEST_SECONDS ? seconds : "The length must be above zero, and at most a year.";
}

function End({ length }: { length: number | string }) {
  const now = useStatus().status?.now;
  return (
    <p aria-live="polite" className={`col-span-full text-xs sm:order-last ${typeof length === "string" ? "text-critical" : "text-muted"}`}>
      {typeof length === "string"
        ? length
        : now && (
            <>
              Lasts {lengthInWords(length)}, and ends <Moment at={now + length * 1000} />
            </>
          )}
    </p>
  );
}

export function SilenceForm({ match, onMatch, onDone }: { match: TypedMatch; onMatch(match: TypedMatch): void; onDone(): void }) {
  const [duration, setDuration] = useState("2h");
  const { remember } = useAuthor();
  const create = useSend<object>("POST", "silences");
  const given = matchOf(match);
  const length = readLength(duration);
  // The second click of a double click comes before the button is disabled.
  const sent = useRef(false);

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    if (sent.current || typeof length === "string") return;
    sent.current = true;
    const form = new FormData(event.currentTarget);
    remember(form);
    create.mutate(
      { match: given, duration, reason: form.get("reason"), author: form.get("author") },
      { onSuccess: onDone, onError: () => (sent.current = false) },
    );
  }

  return (
    <form onSubmit={submit} className="flex flex-col gap-3">
      <Field label="Reason" name="reason" required placeholder="Why nobody needs to hear of this" />
      <div className="grid grid-cols-[5rem_1fr] items-end gap-2 sm:grid-cols-[5rem_1fr_1fr]">
        <Field label="For" required value={duration} onChange={({ target }) => setDuration(target.value)} />
        <Segmented label="Usual lengths" value={duration} options={DURATIONS} onChange={setDuration} />
        <End length={length} />
        <div className="max-sm:col-span-2">
          <AuthorField />
        </div>
      </div>
      <fieldset className="grid min-w-0 grid-cols-2 gap-2 sm:grid-cols-3">
        <legend className="mb-2 text-xs text-muted">
          Alerts must match every field that is filled in. * stands for anything, and commas separate names.
        </legend>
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
          {inFormWords(create.error.message)}
        </p>
      )}
      <Button primary type="submit" disabled={create.isPending || create.isSuccess}>
        Create silence
      </Button>
    </form>
  );
}
