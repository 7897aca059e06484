"use client";
import { useState } from "react";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { SilenceForm, type TypedMatch } from "@/app/silences/form";
import { Dialog } from "@/app/ui/dialog";
import { SignedDialog } from "@/app/ui/signed-dialog";
import { globsToSilence } from "@/lib/engine/notify/silence-match";

interface Props {
  incident: IncidentItem;
  onClose(): void;
}

export function AcknowledgeDialog({ incident, onClose }: Props) {
  return (
    <SignedDialog title="Acknowledge" path="acknowledgements" body={{ incident: incident.id }} onClose={onClose}>
      This tells the others that you are on it. Reminders and escalation stop, unless it gets worse.
      {incident.acknowledgement && ` ${incident.acknowledgement.author} has just acknowledged it too; your note is kept beside theirs.`}
    </SignedDialog>
  );
}

export function ExpectedDialog({ incident, onClose }: Props) {
  return (
    <SignedDialog title="End as expected" path={`incidents/${incident.id}/expected`} onClose={onClose}>
      This ends the incident and teaches Thump that this is normal here: a backlog or an outage at this time of day, and a long job, a slow
      start or a share of failures at any time. Something much worse still alerts.
    </SignedDialog>
  );
}

export function NoteDialog({ incident, onClose }: Props) {
  return (
    <SignedDialog title="Add a note" path="acknowledgements" body={{ incident: incident.id }} onClose={onClose}>
      It goes on the timeline and in the postmortem, and shows that you are on it too.
    </SignedDialog>
  );
}

const ANYTHING: TypedMatch = { cluster: "", vhost: "", queue: "", service: "", team: "", rule: "" };

export function SilenceDialog({ incident, onClose }: Props) {
  const [match, setMatch] = useState(() => ({ ...ANYTHING, ...globsToSilence(incident.alerts) }));
  return (
    <Dialog title="Silence" onClose={onClose}>
      <SilenceForm match={match} onMatch={setMatch} onDone={onClose} />
    </Dialog>
  );
}
