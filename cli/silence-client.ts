/** Silences and acknowledgements, in the store on this machine or through a running Thump's API. */
import type { ZodType } from "zod";
import type { SilenceList } from "@/app/api/v1/silences/types";
import { type SilencePreview, previewSilence } from "@/lib/engine/notify/preview";
import { type SilenceRequest, acknowledgementRequest, silenceRequest } from "@/lib/engine/notify/requests";
import type { Acknowledgement, Silence } from "@/lib/engine/notify/silence";
import { acknowledge } from "@/lib/store/alerting/acknowledgements";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { createSilence, currentSilences, endSilence, queuePlaces } from "@/lib/store/alerting/silences";
import { type RemoteOptions, callApi, withLocalStore } from "./remote";

const FLAGS: Record<string, string> = { duration: "for", startsAt: "from", endsAt: "until" };

/** Checked here even for the API, so that a message names the flag. */
function checked<Value>(schema: ZodType<Value>, input: unknown): Value {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const lines = error.issues.map(({ path, message }) => {
    const key = path.findLast((part): part is string => typeof part === "string" && part !== "match");
    return key ? `--${FLAGS[key] ?? key} ${message}` : `Cannot silence: ${message}`;
  });
  throw new Error(lines.join("\n"));
}

export async function listSilences(remote: RemoteOptions): Promise<Silence[]> {
  return remote.url ? (await callApi<SilenceList>(remote, "silences")).current : withLocalStore((db) => currentSilences(db, Date.now()));
}

export function addSilence(remote: RemoteOptions, request: SilenceRequest & { author: string }): Promise<Silence> {
  const wanted = checked(silenceRequest(Date.now()), request);
  if (remote.url) return callApi(remote, "silences", "POST", request);
  return withLocalStore((db) => createSilence(db, { ...wanted, author: request.author }));
}

/** Give it a match with one glob for each key. */
export function previewOf(remote: RemoteOptions, { match }: Silence): Promise<SilencePreview> {
  const query = new URLSearchParams(Object.entries(match).flatMap(([key, globs]) => (globs ? [[key, globs.join()]] : [])));
  if (remote.url) return callApi(remote, `silences/preview?${query}`);
  return withLocalStore(async (db) => previewSilence(match, (await listIncidents(db, { status: "open" })).items, await queuePlaces(db)));
}

export async function liftSilence(remote: RemoteOptions, id: string): Promise<void> {
  if (remote.url) await callApi(remote, `silences/${encodeURIComponent(id)}`, "DELETE");
  else if (!(await withLocalStore((db) => endSilence(db, id, Date.now())))) throw new Error("There is no such silence.");
}

export async function acknowledgeIncident(
  remote: RemoteOptions,
  request: { incident: string; author: string; note?: string },
): Promise<Acknowledgement> {
  const asked = { ...checked(acknowledgementRequest, request), author: request.author };
  if (remote.url) return callApi(remote, "acknowledgements", "POST", asked);
  const inForce = await withLocalStore((db) => acknowledge(db, { ...asked, at: Date.now() }));
  if (!inForce) throw new Error("No such incident is open.");
  return inForce;
}
