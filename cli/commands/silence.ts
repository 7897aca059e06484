import { Command } from "commander";
import { authorOf } from "@/cli/author";
import { type RemoteOptions, withRemoteOptions } from "@/cli/remote";
import { acknowledgeIncident, addSilence, liftSilence, listSilences, previewOf } from "@/cli/silence-client";
import { columns, indented, printLines } from "@/cli/terminal";
import type { Silence } from "@/lib/engine/notify/silence";
import { duration, plural } from "@/lib/text/quantities";

type Flags = RemoteOptions & Partial<Record<"cluster" | "vhost" | "queue" | "service" | "team" | "rule" | "severity", string>>;
type AddFlags = Flags & { for?: string; from?: string; until?: string; reason: string; author?: string };

const matchText = ({ match }: Silence) =>
  Object.entries(match)
    .flatMap(([key, globs]) => (globs ? `${key}=${globs.join()}` : []))
    .join(" ");

function timeText({ startsAt, endsAt }: Silence): string {
  const from = (at: number) => duration((at - Date.now()) / 1000);
  return `${startsAt > Date.now() ? `starts in ${from(startsAt)}, ` : ""}ends in ${from(endsAt)}`;
}

const list = new Command("list")
  .description("List the silences in force or still to come")
  .option("--json", "Print JSON")
  .showHelpAfterError('To add a silence: thump silence add --queue orders --for 2h --reason "Why"')
  .action(async (flags: RemoteOptions & { json?: true }) => {
    const silences = await listSilences(flags);
    if (flags.json) return console.log(JSON.stringify(silences, null, 2));
    const rows = silences.map((silence) => [silence.id, matchText(silence), timeText(silence), silence.author, silence.reason]);
    printLines(rows.length > 0 ? columns([["ID", "MATCHES", "WHEN", "BY", "REASON"], ...rows]) : ["Nothing is silenced."]);
  });

const add = new Command("add")
  .description("Keep matching alerts quiet for a time")
  .option("--queue <glob>", "The queue's name")
  .option("--vhost <glob>", "The virtual host")
  .option("--cluster <glob>", "The cluster's name; * for everything")
  .option("--service <glob>", "A service that consumes the queue")
  .option("--team <glob>", "The team")
  .option("--rule <glob>", "The rule's id")
  .option("--severity <severity>", "warning or critical")
  .option("--for <duration>", "How long, such as 2h")
  .option("--until <time>", "When it ends, such as 2030-01-31T18:00:00+01:00")
  .option("--from <time>", "When it starts (default: now)")
  .requiredOption("--reason <text>", "Why")
  .option("--author <name>", "Who (default: your user name)")
  .action(async (flags: AddFlags) => {
    const { cluster, vhost, queue, service, team, rule, severity, reason } = flags;
    const match = { cluster, vhost, queue, service, team, rule, severity };
    const silence = await addSilence(flags, {
      match,
      reason,
      author: authorOf(flags),
      duration: flags.for,
      startsAt: flags.from,
      endsAt: flags.until,
    });
    const { alerts, queues } = await previewOf(flags, silence);
    printLines([
      `Silence ${silence.id} on ${matchText(silence)} ${timeText(silence)}.`,
      `It matches ${plural(queues.total, "queue")} and ${plural(alerts.total, "firing alert")}.`,
      ...indented(alerts.items.map(({ title }) => title)),
    ]);
  });

const end = new Command("end")
  .description("End a silence now; what is still wrong is then sent")
  .argument("<id>", "The silence's id")
  .action(async (id: string, flags: RemoteOptions) => {
    await liftSilence(flags, id);
    printLines([`Silence ${id} has ended.`]);
  });

const ack = new Command("ack")
  .description("Acknowledge an incident, which stops its reminders and escalation")
  .argument("<incident>", "The incident's id, as in its link")
  .option("--note <text>", "What you are doing about it")
  .option("--author <name>", "Who (default: your user name)")
  .action(async (incident: string, flags: RemoteOptions & { note?: string; author?: string }) => {
    const { author } = await acknowledgeIncident(flags, { incident, note: flags.note, author: authorOf(flags) });
    printLines([`Incident ${incident} is acknowledged by ${author}.`]);
  });

export const command = new Command("silence").description("Silence alerts, or acknowledge an incident");
for (const action of [list, add, end, ack]) command.addCommand(withRemoteOptions(action), { isDefault: action === list });
