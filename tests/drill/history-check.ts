import { isDeepStrictEqual } from "node:util";
import { escapeGlob } from "@/lib/config/glob";
import { incidentDetail } from "@/lib/replay/wording";
import { type IncidentOutcome, incidentOutcome } from "@/lib/replay/outcome";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { plural } from "@/lib/text/quantities";
import { writeFiles } from "@/tests/support/config";
import type { Thump } from "@/tests/support/thump";

const timesOf = ({ id, severity, openedAt, endedAt, alerts }: IncidentOutcome) => ({
  id,
  severity,
  openedAt,
  endedAt,
  alerts: alerts.map(({ rule, subject, firedAt, endedAt }) => ({ rule, subject, firedAt, endedAt })),
});

/** Gives the first queue that lost its consumers 30 s longer, which must move that one incident and no other. */
async function checkOneChange(thump: Thump, incidents: IncidentOutcome[]): Promise<{ text: string; misses: string[] }> {
  const target = incidents
    .toSorted((a, b) => a.openedAt - b.openedAt)
    .find(({ quiet, alerts }) => !quiet && alerts[0]!.rule === "no-consumers");
  if (!target) return { text: "", misses: ["no incident of no-consumers to move"] };
  const { name } = target.alerts[0]!.subject;
  writeFiles(thump.folder, {
    "new.yaml": JSON.stringify({ queues: [{ match: escapeGlob(name), rules: { "no-consumers": { for: "90s" } } }] }),
  });
  const { stdout } = await thump.command("replay", "--config", "new.yaml", "--json");
  const { incidents: changed } = JSON.parse(stdout).changes;
  const text = `With one queue's no-consumers.for 30 s longer: ${changed.map((one) => `${one.change}, ${incidentDetail(one)}`).join("; ")}.`;
  return {
    text,
    misses: changed.length === 1 && changed[0].before?.id === target.id ? [] : ["one threshold changed more, or less, than its incident"],
  };
}

/** Whether `thump replay` finds in the stored history the incidents that the worker found live, at the same ticks. */
export async function checkHistory(thump: Thump): Promise<{ text: string; misses: string[] }> {
  const { exitCode, stdout, stderr } = await thump.command("replay", "--json");
  if (exitCode !== 0) return { text: stderr.trim(), misses: ["thump replay failed"] };
  const { incidents } = JSON.parse(stdout).after;
  const replayed = incidents.map(timesOf);
  const live = (await listIncidents(await thump.db(), { limit: 1000 })).items.map(incidentOutcome).map(timesOf);
  const only = (where: string, these: typeof live, those: typeof live) =>
    these.filter((one) => !those.some((other) => isDeepStrictEqual(one, other))).map((one) => `only ${where}: ${JSON.stringify(one)}`);
  const misses = [...only("live", live, replayed), ...only("in the replay", replayed, live)];
  const verdict = misses.length === 0 ? "the same incidents at the same ticks" : "others";
  const moved = await checkOneChange(thump, incidents);
  return {
    text: `The live run had ${plural(live.length, "incident")}; thump replay of its stored history gave ${verdict}.\n${moved.text}`,
    misses: [...misses, ...moved.misses],
  };
}
