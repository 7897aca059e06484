import { Command, Option } from "commander";
import { configSource } from "@/alerts/config";
import { type ExplainedRule, type Explanation, explain } from "@/cli/explanation";
import { NoStore, withLocalStore } from "@/cli/remote";
import { columns, indented, printLines, printable } from "@/cli/terminal";
import type { EffectiveSetting } from "@/lib/config/effective";
import { loadWithoutSecrets } from "@/lib/config/load";
import { type Configured, QUEUE_TYPES } from "@/lib/config/policy";
import { place } from "@/lib/config/problem";
import { writeQuantity } from "@/lib/config/quantity";
import { inPlaceOf } from "@/lib/config/resolve";
import { nearest, suggest } from "@/lib/config/suggest";
import type { Gauge, QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/database";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { readQueue } from "@/lib/store/views/queues";
import { currentSilences } from "@/lib/store/alerting/silences";
import { isTicking, readWorker } from "@/lib/store/worker/status";
import { count, duration, percent, plural, rate, size } from "@/lib/text/quantities";

interface Options {
  cluster?: string;
  vhost?: string;
  type: string;
  config?: string;
  json?: true;
}

const WORDS = { duration, share: percent, count, rate, size };

async function recall(db: Db, name: string, { cluster, vhost }: Options) {
  const all = await db.selectFrom("queues").select(["cluster", "vhost", "name"]).execute();
  const named = all.filter(
    (queue) => queue.name === name && (cluster ?? queue.cluster) === queue.cluster && (vhost ?? queue.vhost) === queue.vhost,
  );
  const choices = named.map((queue) => printable(`  --cluster ${queue.cluster} --vhost ${queue.vhost}`));
  if (named.length > 1) throw new Error(["There are several such queues. Add one of:", ...choices].join("\n"));
  return {
    view: named[0] ? await readQueue(db, named[0]) : null,
    meant: named[0]
      ? undefined
      : nearest(
          name,
          all.map((queue) => queue.name),
        ),
    running: await readLoadedConfig(db),
    ticking: isTicking(await readWorker(db), Date.now()),
    silences: await currentSilences(db, Date.now()),
  };
}

function present({ ready, unacked, consumers, inPerSecond, outPerSecond }: QueueView): string {
  const figures = [
    ready !== null && `${count(ready)} ready`,
    unacked !== null && `${count(unacked)} unacked`,
    consumers !== null && plural(consumers, "consumer"),
    inPerSecond !== null && `${rate(inPerSecond)} in`,
    outPerSecond !== null && `${rate(outPerSecond)} out`,
  ];
  return figures.filter(Boolean).join(", ") || "unknown";
}

function settingRow({ key, unit, value, from, about }: EffectiveSetting): string[] {
  if (value === null) return from === "default" ? [key, "not set", about] : [key, "off", typeof from === "string" ? from : place(from)];
  return typeof from === "string" ? [key, WORDS[unit](value), from] : [key, writeQuantity(unit, value), place(from)];
}

const reading = ({ value, unit, note, state }: Gauge): string =>
  `now ${value === null ? (note ?? "unknown") : WORDS[unit](value)} (${state})`;

function ruleLines({ id, now, severity, settings }: ExplainedRule): string[] {
  const rows = [...settings.map(settingRow), ...(severity ? [["severity", severity.value, place(severity.origin)]] : [])];
  return [
    now ? `${id}: ${reading(now)}` : id,
    ...indented(columns(rows.map(([key = "", value = "", from = ""]) => [key.padEnd(14), value.padEnd(8), from]))),
  ];
}

/** Rules with the same audience share a line. */
function audienceRows(rules: ExplainedRule[]): string[][] {
  const groups = new Map<string, { row: string[]; ids: string[] }>();
  for (const { id, told } of rules) {
    for (const { severity, targets, silenced } of told) {
      const names = targets.map(({ receiver, afterSeconds }) =>
        afterSeconds === undefined ? receiver : `${receiver} after ${duration(afterSeconds)} unacknowledged`,
      );
      const row = [severity, `${[...new Set(names)].join(", ") || "nobody"}${silenced ? " (silenced now)" : ""}`];
      if (!groups.get(row.join())?.ids.push(id)) groups.set(row.join(), { row, ids: [id] });
    }
  }
  const all = [...groups.values()].sort((a, b) => String(a.row[0]).localeCompare(String(b.row[0])));
  return all.map(({ row, ids }) => [...row, all.filter((other) => other.row[0] === row[0]).length > 1 ? `for ${ids.join(", ")}` : ""]);
}

function worded({ queue, view, rules, role, team, runbook, source, critical }: Explanation): string[] {
  const labels = Object.entries<Configured<string | boolean> | undefined>({ role, team, runbook, source, critical });
  const facts = [
    ...(view ? [["now", present(view), view.state]] : []),
    ...(view && !role ? [["role", view.role, view.roleReason]] : []),
    ...labels.flatMap(([key, label]) => (label ? [[key, String(label.value), place(label.origin)]] : [])),
  ];
  const active = rules.filter(({ idleBecause }) => idleBecause === null);
  const idle = rules.flatMap(({ id, idleBecause, offAt }) =>
    idleBecause ? [[id, offAt ? `${idleBecause} at ${place(offAt)}` : idleBecause]] : [],
  );
  return [
    `${queue.name}: a ${queue.type} queue in vhost ${queue.vhost} of ${queue.cluster}`,
    ...indented(columns(facts)),
    ...["", ...active.flatMap(ruleLines)],
    ...(idle.length > 0 ? ["", "Rules that do not run here", ...indented(columns(idle))] : []),
    ...["", "Who would be told", ...indented(columns(audienceRows(active)))],
  ];
}

export const command = new Command("explain")
  .description("Show a queue's thresholds, where each came from, the present values and who would be told")
  .argument("<queue>", "The queue's name")
  .option("--cluster <name>", "Its cluster, where the name is not enough")
  .option("--vhost <name>", "Its vhost, where the name is not enough")
  .addOption(new Option("--type <type>", "Its type, if Thump has not seen it").choices(QUEUE_TYPES).default("classic"))
  .option("--config <file>", "The config file (default: THUMP_CONFIG, thump.yaml or the one that is running)")
  .option("--json", "Print JSON")
  .action(async (name: string, options: Options) => {
    const source = configSource(process.env, options.config);
    const loaded = loadWithoutSecrets(source);
    const known = await withLocalStore((db) => recall(db, name, options)).catch((error: unknown) => {
      if (!(error instanceof NoStore)) throw error;
    });
    const { view = null, running, silences = [] } = known ?? {};
    const policy = !running ? loaded.policy : source.file === null ? running.policy : inPlaceOf(running.policy, loaded.policy);
    const clusters = policy.clusters.map((cluster) => cluster.name);
    const cluster = view?.cluster ?? options.cluster ?? clusters[0] ?? "";
    if (!view && !clusters.includes(cluster)) throw new Error(`The config has no cluster named ${cluster}; ${suggest(cluster, clusters)}`);
    const queue = { cluster, vhost: view?.vhost ?? options.vhost ?? "/", name, type: view?.queue.type ?? options.type };

    const explanation = explain(policy, queue, view, silences, Date.now());
    const meant = known?.meant === undefined || known.meant === name ? "" : ` Did you mean "${known.meant}"?`;
    const notes = [
      !view && `Thump has not seen this queue${known ? "" : " (it has no store here)"}, so this is only what the config says.${meant}`,
      view && !known?.ticking && `The worker is not running: present values are from ${duration((Date.now() - view.at) / 1000)} ago.`,
      running && source.file !== null && running.hash !== loaded.hash && `${source.file} differs from the config that Thump last loaded.`,
    ].filter((note) => typeof note === "string");
    if (options.json) console.log(JSON.stringify({ ...explanation, notes }, null, 2));
    else printLines([...notes, ...(notes.length > 0 ? [""] : []), ...worded(explanation)]);
  });
