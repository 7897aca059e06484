"use client";
import { type FormEvent, useState } from "react";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { useAuthor } from "@/app/silences/author";
import { AuthorField, SilenceForm, type TypedMatch } from "@/app/silences/form";
import { Button, Field } from "@/app/ui/controls";
import { Dialog } from "@/app/ui/dialog";
import { useSend } from "@/app/ui/live";
import { escapeGlob } from "@/lib/config/glob";

interface Props {
  incident: IncidentItem;
  onClose(): void;
}

export function AcknowledgeDialog({ incident, onClose }: Props) {
  const acknowledge = useSend<object>("POST", "acknowledgements");
  const { remember } = useAuthor();
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    remember(form);
    acknowledge.mutate({ incident: incident.id, author: form.get("author"), note: form.get("note") || undefined }, { onSuccess: onClose });
  }
  return (
    <Dialog title="Acknowledge" onClose={onClose}>
      <form onSubmit={submit} className="flex flex-col gap-3">
        <p className="text-soft">This tells the others that you are on it. Reminders and escalation stop, unless it gets worse.</p>
        <AuthorField />
        <Field label="Note" name="note" hint="Optional" error={acknowledge.error?.message} />
        <Button primary type="submit" disabled={acknowledge.isPending}>
          Acknowledge
        </Button>
      </form>
    </Dialog>
  );
}

/** A queue is silenced whole, or its next symptom would page. Anything else is silenced by its rule. */
function matchOf({ alerts: [{ subject, rule }] }: IncidentItem): TypedMatch {
  const cluster = escapeGlob(subject.cluster);
  if (subject.kind !== "queue") return { cluster, vhost: "", queue: "", service: "", team: "", rule };
  return { cluster, vhost: escapeGlob(subject.vhost ?? ""), queue: escapeGlob(subject.name), service: "", team: "", rule: "" };
}

export function SilenceDialog({ incident, onClose }: Props) {
  const [match, setMatch] = useState(() => matchOf(incident));
  return (
    <Dialog title="Silence" onClose={onClose}>
      <SilenceForm match={match} onMatch={setMatch} onDone={onClose} />
    </Dialog>
  );
}
