import type { AlertMatch } from "@/lib/config/delivery";
import { escapeGlob } from "@/lib/config/glob";
import type { Alert } from "@/lib/engine/incidents/incident";
import { ALERTS_FOR_PEOPLE } from "./message";

/** As they are typed in the silence form: commas separate globs and outer spaces are dropped, so in a name those are escaped. */
export type SilenceGlobs = Partial<Record<"cluster" | "vhost" | "queue" | "rule", string>>;

type Alerted = Pick<Alert, "rule" | "subject" | "team" | "ended">;

const exactly = (name: string): string => escapeGlob(name).replace(/,|^\s|\s$/g, "\\$&");

/**
 * What silences these alerts, likeliest cause first. A queue is silenced whole, or its next symptom would page, and so are the others
 * of its team and vhost. A cause that is on no queue is silenced by its rule, which covers the symptoms that it led to.
 */
export function globsToSilence(alerts: readonly [Alerted, ...Alerted[]]): SilenceGlobs {
  const [{ subject, team }] = alerts;
  const cluster = exactly(subject.cluster);
  const cause = alerts.find((alert) => alert.subject.kind !== "queue" && !alert.ended);
  if (cause || subject.kind !== "queue") return { cluster, rule: (cause ?? alerts[0]).rule };
  const alike = alerts.filter((alert) => alert.subject.kind === "queue" && alert.subject.vhost === subject.vhost && alert.team === team);
  const names = [...new Set(alike.map((alert) => exactly(alert.subject.name)))].slice(0, ALERTS_FOR_PEOPLE);
  return { cluster, vhost: exactly(subject.vhost ?? "/"), queue: names.join(", ") };
}

/** Splits what was typed in a field at its commas, except those that are escaped or in braces or brackets. */
export const globsIn = (typed: string): string[] =>
  (typed.match(/(?:\\.|\{[^}]*\}|\[[^\]]*\]|[^,])+/gs) ?? []).map((glob) => glob.trimStart().replace(/(?<!\\)\s+$/, "")).filter(Boolean);

export const matchOf = (typed: Record<string, string>): AlertMatch =>
  Object.fromEntries(
    Object.entries(typed)
      .map(([key, text]) => [key, globsIn(text)] as const)
      .filter(([, globs]) => globs.length > 0),
  );
