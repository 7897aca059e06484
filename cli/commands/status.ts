import { Command, Option } from "commander";
import { type RemoteOptions, callApi, request, withLocalStore, withRemoteOptions } from "@/cli/remote";
import { indented, printLines } from "@/cli/terminal";
import { SEVERITIES, type Severity } from "@/lib/config/policy";
import type { Incident } from "@/lib/engine/incidents/incident";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { isTicking, readWorker } from "@/lib/store/worker/status";
import { duration, plural } from "@/lib/text/quantities";

interface Status {
  /** False while the worker does not tick, when the incidents may be out of date. */
  watching: boolean;
  total: number;
  items: Incident[];
}

const localStatus = (): Promise<Status> =>
  withLocalStore(async (db) => ({
    watching: isTicking(await readWorker(db), Date.now()),
    ...(await listIncidents(db, { status: "open" })),
  }));

async function remoteStatus(remote: RemoteOptions): Promise<Status> {
  const items: Incident[] = [];
  for (;;) {
    const page = await callApi<Omit<Status, "watching">>(remote, `incidents?offset=${items.length}`);
    items.push(...page.items);
    if (items.length >= page.total || page.items.length === 0) break;
  }
  return { watching: (await request(remote, "healthz")).ok, total: items.length, items };
}

function describe({ severity, cluster, openedAt, quiet, alerts: [{ diagnosis, rule, subject }, ...others] }: Incident): string[] {
  const facts = [
    rule,
    subject.vhost === null ? cluster : `${cluster}, vhost ${subject.vhost}`,
    `open for ${duration((Date.now() - openedAt) / 1000)}`,
    ...(others.length > 0 ? [plural(others.length, "more alert")] : []),
    ...(quiet ? ["pages nobody"] : []),
  ];
  const details = [diagnosis.summary, ...(diagnosis.timeLeft ? [diagnosis.timeLeft] : []), diagnosis.nextStep, facts.join("; ")];
  return [`${severity.toUpperCase()}  ${diagnosis.title}`, ...indented(details), ""];
}

export const command = withRemoteOptions(new Command("status"))
  .description("List the open incidents. Exits 0 with none, 1 with some, 2 if Thump cannot tell")
  .option("--json", "Print JSON")
  .addOption(new Option("--fail-on <severity>", "The least severity that exits 1").choices(SEVERITIES).default("warning"))
  .action(async ({ json, failOn, ...remote }: RemoteOptions & { json?: true; failOn: Severity }) => {
    const status = await (remote.url ? remoteStatus(remote) : localStatus());
    const { watching, total, items } = status;
    if (json) console.log(JSON.stringify(status, null, 2));
    else if (total > 0) printLines([...items.flatMap(describe), `${plural(total, "open incident")}.`]);
    else if (watching) console.log("No open incidents.");
    if (!watching) console.error("Thump's worker is not running, so nothing is being watched and this is out of date.");
    process.exitCode = !watching ? 2 : items.some(({ severity }) => severity === "critical" || failOn === "warning") ? 1 : 0;
  });
