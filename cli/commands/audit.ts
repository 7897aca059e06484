import { Command, Option } from "commander";
import { configSource } from "@/alerts/config";
import { gatherEvidence } from "@/cli/gather-evidence";
import { isWatching } from "@/cli/is-watching";
import { type RemoteOptions, callApi, withLocalStore, withRemoteOptions } from "@/cli/remote";
import { indented, printLines, printable } from "@/cli/terminal";
import { type Finding, type Place, type Report, audit } from "@/lib/audit/audit";
import { RISKS, type Risk } from "@/lib/audit/check";
import type { AuditInput } from "@/lib/audit/input";
import { loadWithoutReceivers } from "@/lib/config/load";
import { readQuantity } from "@/lib/config/quantity";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { readAuditInput } from "@/lib/store/views/audit-input";
import { count, duration, plural } from "@/lib/text/quantities";

interface Options extends RemoteOptions {
  json?: true;
  all?: true;
  stored?: true;
  config?: string;
  for?: string;
  failOn: Risk | "never";
}

const PLACES_SHOWN = 10;
const [SHORTEST_SECONDS, USUAL_SECONDS, LONGEST_SECONDS] = [15, 30, 3600];

function secondsToWatch(text: string): number {
  const seconds = readQuantity("duration", text);
  if (typeof seconds === "string") throw new Error(`--for ${seconds}`);
  if (seconds < SHORTEST_SECONDS) throw new Error(`--for must be at least ${SHORTEST_SECONDS}s, since rates take a few polls`);
  if (seconds > LONGEST_SECONDS) throw new Error(`--for must be at most ${duration(LONGEST_SECONDS)}`);
  return seconds;
}

/** A store that is missing or cannot be read only means that the broker is watched. */
const seenByRunningThump = (clusters: ClusterConnection[]): Promise<AuditInput | null> =>
  withLocalStore(async (db) => ((await isWatching(db, clusters, USUAL_SECONDS)) ? readAuditInput(db) : null)).catch(() => null);

async function fromBroker(options: Options): Promise<Report> {
  const seconds = options.for === undefined ? USUAL_SECONDS : secondsToWatch(options.for);
  const config = loadWithoutReceivers(configSource(process.env, options.config));
  // Another config may give queues other roles than the running one did.
  const seen = options.for === undefined && options.config === undefined && (await seenByRunningThump(config.clusters));
  if (seen) {
    console.error(
      `This is what the running Thump has seen, up to a few minutes ago. To watch the broker afresh, add --for ${USUAL_SECONDS}s.`,
    );
    return audit({ ...seen, policy: config.policy });
  }
  if (process.stderr.isTTY) console.error(`Watching for ${duration(seconds)}…`);
  const clusters = await Promise.all(config.clusters.map((cluster) => gatherEvidence(cluster, config, seconds)));
  return audit({ clusters, policy: config.policy, current: true });
}

async function fromStore(): Promise<Report> {
  const input = await withLocalStore(readAuditInput);
  if (!input) throw new Error("Thump has not polled a broker yet. Try again in a moment.");
  return audit(input);
}

function worded({ findings, accepted, clusters }: Report, most: number): string[] {
  function where({ cluster, vhost, kind, name, critical, evidence }: Place): string {
    const within = [
      clusters.length > 1 && kind !== "cluster" && cluster,
      vhost !== null && vhost !== "/" && `vhost ${vhost}`,
      critical && "critical",
    ];
    return `- ${kind} ${name}${within.some(Boolean) ? ` (${within.filter(Boolean).join(", ")})` : ""}: ${evidence}`;
  }
  const section = ({ id, risk, title, why, fix, total, places }: Finding): string[] => [
    `${risk.toUpperCase()}  ${title} [${id}]`,
    ...indented([...places.slice(0, most).map(where), ...(total > most ? [`- and ${count(total - most)} more; --all lists them`] : [])]),
    ...indented([`Why: ${why}`, `Change: ${fix}`]),
    "",
  ];
  const queues = plural(
    clusters.reduce((sum, cluster) => sum + cluster.queues, 0),
    "queue",
  );
  return [
    ...findings.flatMap(section),
    ...accepted.map(({ id, total }) => `Accepted in the config: ${id}, in ${plural(total, "place")}.`),
    `${findings.length > 0 ? plural(findings.length, "finding") : "No findings"} in ${queues}.`,
  ];
}

export const command = withRemoteOptions(new Command("audit"))
  .description("Look for design flaws on the broker. Exits 0 with none, 1 with some, 2 if it could not look everywhere")
  .option("--for <duration>", `How long to watch the broker (default: ${USUAL_SECONDS}s, or not at all where a Thump here is watching it)`)
  .option("--config <file>", "The config file, in place of THUMP_CONFIG or thump.yaml")
  .addOption(new Option("--stored", "Use what the Thump on this machine last saw, and ask the broker nothing").conflicts(["for", "config"]))
  .addOption(new Option("--fail-on <risk>", "The least risk that exits 1").choices([...RISKS, "never"]).default("medium"))
  .option("--all", `List every place, not the first ${PLACES_SHOWN} of each finding`)
  .option("--json", "Print JSON")
  .action(async (options: Options) => {
    const report = await (options.stored ? fromStore() : options.url ? callApi<Report>(options, "audit") : fromBroker(options));
    if (options.json) console.log(JSON.stringify(report, null, 2));
    else if (report.clusters.some(({ seenAt }) => seenAt !== null)) printLines(worded(report, options.all ? Infinity : PLACES_SHOWN));
    for (const { cluster, message, fix } of report.gaps) console.error(printable(`${cluster ? `${cluster}: ` : ""}${message} ${fix}`));
    const failing = RISKS.slice(0, RISKS.findIndex((risk) => risk === options.failOn) + 1);
    process.exitCode = report.findings.some(({ risk }) => failing.includes(risk)) ? 1 : report.gaps.length > 0 ? 2 : 0;
  });
