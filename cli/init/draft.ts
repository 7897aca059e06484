/** Writes a first config. A threshold is set only where the broker or history supports it; a guess is left commented out. */
import { printable } from "@/cli/terminal";
import { writeQuantity } from "@/lib/config/quantity";
import type { Unit } from "@/lib/config/setting";
import { ROUND_VALUES, matchText } from "@/lib/config/snippet";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { count, duration, list, percent, plural } from "@/lib/text/quantities";
import type { Group } from "./groups";
import type { Past } from "./past";

interface Proposal {
  rule: string;
  setting: string;
  value: string;
  reason: string;
  guess?: boolean;
}

/** Less history than this would miss a nightly batch. */
const ENOUGH_HISTORY_SECONDS = 86_400;
const MARGIN = 3;

const roundedUp = (unit: Unit, value: number): number => ROUND_VALUES[unit].find((round) => round >= value) ?? Math.ceil(value);
const most = (queues: QueueView[], of: (view: QueueView) => number | undefined): number =>
  queues.reduce((top, view) => Math.max(top, of(view) ?? 0), 0);

function ageProposals(queues: QueueView[], past: Past | null): Proposal[] {
  const proposal = (setting: string, seconds: number, reason: string, guess?: boolean): Proposal => ({
    rule: "oldest-age",
    setting,
    value: writeQuantity("duration", seconds),
    reason,
    guess,
  });
  const ttls = new Set(queues.map(({ queue }) => queue.settings.ttlSeconds));
  const ttl = ttls.size === 1 ? [...ttls][0] : null;
  const deadline = ttl && ttl >= 10 ? Math.round(ttl * 0.8) : null;
  const warning = past && past.seconds > 0 ? roundedUp("duration", Math.max(60, past.longestWaitSeconds * MARGIN)) : null;
  const proposals: Proposal[] = [];
  if (past && warning && warning < (deadline ?? Infinity)) {
    const early = past.seconds < ENOUGH_HISTORY_SECONDS;
    const seen = `the longest wait in ${duration(past.seconds)} of healthy history was ${duration(Math.round(past.longestWaitSeconds))}`;
    proposals.push(
      proposal("warning", warning, `${seen}; ${early ? "under a day is too little to rely on" : "this is over 3 times that"}`, early),
    );
  }
  if (ttl && deadline) return [...proposals, proposal("critical", deadline, `80% of the ${duration(ttl)} TTL, past which messages expire`)];
  return [...proposals, proposal("critical", roundedUp("duration", (warning ?? 900) * 2), "your deadline, which only you know", true)];
}

function habitProposals(queues: QueueView[], past: Past | null): Proposal[] {
  const proposals: Proposal[] = [];
  const baseline = most(queues, ({ learned }) => learned["dead-letter-rate.baseline"]);
  if (past && past.seconds >= ENOUGH_HISTORY_SECONDS && baseline >= 0.001) {
    const value = writeQuantity("share", roundedUp("share", baseline));
    proposals.push({ rule: "dead-letter-rate", setting: "baseline", value, reason: `up to ${percent(baseline)} normally fails` });
  }
  const fewest = queues.reduce((least, { consumers }) => Math.min(least, consumers ?? 0), Infinity);
  if (fewest >= 3) {
    const reason = `half of the ${count(fewest)} there now; not for consumers that autoscale`;
    proposals.push({ rule: "min-consumers", setting: "warning", value: String(Math.ceil(fewest / 2)), reason, guess: true });
  }
  return proposals;
}

/** Naming a rule switches it on, so one that has only guesses is commented out whole. */
function ruleLines(id: string, proposals: Proposal[]): string[] {
  const allGuesses = proposals.every(({ guess }) => guess);
  const settings = proposals.map(
    ({ setting, value, reason, guess }) => `  ${guess && !allGuesses ? "# " : ""}${setting}: ${value}  # ${reason}`,
  );
  return [`${id}:`, ...settings].map((line) => `      ${allGuesses ? "# " : ""}${line}`);
}

function entry({ match, queues }: Group, past: Past | null): string[] {
  const proposals = [...ageProposals(queues, past), ...habitProposals(queues, past)];
  const about = queues.length > 1 ? `  # ${plural(queues.length, "queue")}: ${printable(list(queues.map(({ name }) => name)))}` : "";
  const rules = [...new Set(proposals.map(({ rule }) => rule))].flatMap((id) =>
    ruleLines(
      id,
      proposals.filter(({ rule }) => rule === id),
    ),
  );
  return [`  - match: ${matchText(match)}${about}`, "    # team: NAME", "    rules:", ...rules];
}

function census(views: QueueView[]): string {
  const roles = [...new Set(views.map(({ role }) => role))];
  const counts = roles.map((role) => `${count(views.filter((view) => view.role === role).length)} ${role}`);
  return views.length === 0 ? "no queues" : `${plural(views.length, "queue")}: ${counts.join(", ")}`;
}

export function draftConfig(views: QueueView[], groups: Group[], pasts: Map<Group, Past>): string {
  const lines = [
    `# Thump's config. thump init found ${census(views)}.`,
    "# Every key is optional: what is not set here has a default, or is learned for each queue.",
    "# After an edit, `thump check` finds mistakes and `thump replay` shows what would have fired.",
    "",
    "# The broker is the one at RABBITMQ_URL, and SLACK_WEBHOOK_URL or THUMP_WEBHOOK_URL is notified of incidents.",
    '# For more of either, add `clusters:` and `receivers:`. Keep secrets in variables, as in "${NAME}".',
    "",
    "# The busiest work queues. Every entry that matches applies; later ones win.",
    "queues:",
    ...groups.flatMap((group) => [...entry(group, pasts.get(group) ?? null), ""]),
  ];
  return `${lines.join("\n").trimEnd()}\n`;
}
