"use client";
import { useRouter } from "next/navigation";
import { parseAsString, useQueryStates } from "nuqs";
import { SilenceForm } from "@/app/silences/form";
import { Page } from "@/app/ui/frame";

const glob = parseAsString.withDefault("");
const MATCH = { cluster: glob, vhost: glob, queue: glob, service: glob, rule: glob, team: glob };

export default function NewSilence() {
  const [match, setMatch] = useQueryStates(MATCH);
  const router = useRouter();
  return (
    <Page title="New silence" lead="Nobody is notified of what it matches. What is still wrong when it ends is sent then.">
      <div className="max-w-2xl rounded-lg border bg-surface p-4">
        <SilenceForm match={match} onMatch={(changed) => void setMatch(changed)} onDone={() => router.push("/silences")} />
      </div>
    </Page>
  );
}
