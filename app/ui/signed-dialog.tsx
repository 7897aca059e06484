"use client";
import type { FormEvent, ReactNode } from "react";
import { useAuthor } from "@/app/silences/author";
import { AuthorField } from "@/app/silences/form";
import { inFormWords } from "@/app/silences/labels";
import { Button, Field } from "./controls";
import { Dialog } from "./dialog";
import { useSend } from "./live";

interface Props {
  /** Also the button's label. */
  title: string;
  path: string;
  body?: object;
  onClose(): void;
  /** What will happen. */
  children: ReactNode;
}

/** Asks for a name and a note, and posts them to `path`. */
export function SignedDialog({ title, path, body, onClose, children }: Props) {
  const send = useSend<object>("POST", path);
  const { remember } = useAuthor();
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    remember(form);
    send.mutate({ ...body, author: form.get("author"), note: form.get("note") || undefined }, { onSuccess: onClose });
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={submit} className="flex flex-col gap-3">
        <p className="text-soft">{children}</p>
        <AuthorField />
        <Field label="Note" name="note" hint="Optional" maxLength={1000} error={send.error && inFormWords(send.error.message)} />
        <Button primary type="submit" disabled={send.isPending}>
          {title}
        </Button>
      </form>
    </Dialog>
  );
}
