"use client";
import { BellOff, CalendarCheck, Check, ExternalLink, MessageSquare } from "lucide-react";
import dynamic from "next/dynamic";
import { useState } from "react";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { useAuthor } from "@/app/silences/author";
import { Button, LinkButton } from "@/app/ui/controls";
import { useSend } from "@/app/ui/live";

const AcknowledgeDialog = dynamic(async () => (await import("./dialogs")).AcknowledgeDialog, { ssr: false });
const ExpectedDialog = dynamic(async () => (await import("./dialogs")).ExpectedDialog, { ssr: false });
const NoteDialog = dynamic(async () => (await import("./dialogs")).NoteDialog, { ssr: false });
const SilenceDialog = dynamic(async () => (await import("./dialogs")).SilenceDialog, { ssr: false });

/** Acknowledging takes one click once Thump knows the user's name. */
export function IncidentActions({ incident, primary }: { incident: IncidentItem; primary?: boolean }) {
  const [dialog, setDialog] = useState<"acknowledge" | "note" | "silence" | "expected" | null>(null);
  const { author } = useAuthor();
  const acknowledge = useSend<object>("POST", "acknowledgements");
  const runbook = incident.alerts.find((alert) => alert.runbook)?.runbook;
  const close = () => setDialog(null);
  if (incident.ended) return null;
  return (
    <>
      {!incident.acknowledgement && (
        <Button
          primary={primary}
          disabled={acknowledge.isPending}
          onClick={() => (author ? acknowledge.mutate({ incident: incident.id, author }) : setDialog("acknowledge"))}
        >
          <Check /> Acknowledge
        </Button>
      )}
      <Button onClick={() => setDialog(incident.acknowledgement ? "note" : "acknowledge")}>
        <MessageSquare /> Note
      </Button>
      {!incident.silenced && (
        <Button onClick={() => setDialog("silence")}>
          <BellOff /> Silence
        </Button>
      )}
      {!incident.expectedBy && (
        <Button onClick={() => setDialog("expected")}>
          <CalendarCheck /> Expected
        </Button>
      )}
      {runbook && (
        <LinkButton href={runbook}>
          Runbook <ExternalLink />
        </LinkButton>
      )}
      {acknowledge.error && (
        <p role="alert" className="text-critical">
          {acknowledge.error.message}
        </p>
      )}
      {dialog === "acknowledge" && <AcknowledgeDialog incident={incident} onClose={close} />}
      {dialog === "expected" && <ExpectedDialog incident={incident} onClose={close} />}
      {dialog === "note" && <NoteDialog incident={incident} onClose={close} />}
      {dialog === "silence" && <SilenceDialog incident={incident} onClose={close} />}
    </>
  );
}
