import type { AlertMatch } from "@/lib/config/delivery";
import { escapeGlob } from "@/lib/config/glob";
import type { Alert } from "@/lib/engine/incidents/incident";

/** As globs, one for each key. The silence form takes a comma as a separator and drops outer spaces, so those are escaped too. */
export type SilenceGlobs = Partial<Record<"cluster" | "vhost" | "queue" | "rule", string>>;

const exactly = (name: string): string => escapeGlob(name).replace(/,|^\s|\s$/g, "\\$&");

/** A queue is silenced whole, or its next symptom would page. Anything else is silenced by its rule. */
export function globsToSilence({ rule, subject: { kind, cluster, vhost, name } }: Pick<Alert, "rule" | "subject">): SilenceGlobs {
  return kind === "queue"
    ? { cluster: exactly(cluster), vhost: exactly(vhost ?? "/"), queue: exactly(name) }
    : { cluster: exactly(cluster), rule };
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
