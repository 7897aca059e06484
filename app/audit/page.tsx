"use client";
import { parseAsString, useQueryState } from "nuqs";
import { useTeam } from "@/app/shell/team";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded, useLive } from "@/app/ui/live";
import { Empty, Notice } from "@/app/ui/notice";
import type { Report } from "@/lib/audit/audit";
import { RISKS } from "@/lib/audit/check";
import { FINDING_IDS } from "@/lib/config/audit";
import { count, list, plural } from "@/lib/text/quantities";
import { FindingRow } from "./finding";

/** Designs change slowly, and each answer reads every queue. */
const REFRESH_MS = 30_000;
const MOST_PLACES = 100;

function tally({ findings, clusters }: Report): string {
  const atRisk = RISKS.map((risk) => ({ risk, found: findings.filter((finding) => finding.risk === risk).length }));
  const queues = plural(
    clusters.reduce((sum, { queues }) => sum + queues, 0),
    "queue",
  );
  return `${list(atRisk.filter(({ found }) => found > 0).map(({ risk, found }) => `${count(found)} ${risk}`)) || "None"}, from ${queues}`;
}

function NothingFound({ search, complete }: { search: string; complete: boolean }) {
  if (search) return <Empty title="No finding names that">Try a shorter part of the name of a queue, client or policy.</Empty>;
  if (!complete) return <Empty title="Nothing found in what Thump can see">Mend what is named above for a full audit.</Empty>;
  return (
    <Empty title="No flaws found">
      All {FINDING_IDS.length} checks pass. Give a queue <code>critical: true</code> in the config to have its durability and copies checked
      too.
    </Empty>
  );
}

function Findings({ report, search }: { report: Report; search: string }) {
  const { findings, accepted, gaps, clusters } = report;
  const manyClusters = clusters.length > 1;
  return (
    <div className="flex flex-col gap-4">
      {gaps.map(({ cluster, message, fix }) => (
        <Notice key={`${cluster} ${message}`} state="unknown" title={cluster && manyClusters ? `${cluster}: ${message}` : message}>
          {fix}
        </Notice>
      ))}
      <Panel title="Findings" note={tally(report)} flush>
        {findings.length === 0 && <NothingFound search={search} complete={gaps.length === 0} />}
        <div className="divide-y">
          {findings.map((finding) => (
            <FindingRow key={finding.id} finding={finding} manyClusters={manyClusters} />
          ))}
        </div>
      </Panel>
      {accepted.length > 0 && (
        <Panel title="Accepted" note="The config gives a reason for these" flush>
          <div className="divide-y">
            {accepted.map((finding) => (
              <FindingRow key={finding.id} finding={finding} manyClusters={manyClusters} accepted />
            ))}
          </div>
        </Panel>
      )}
    </div>
  );
}

export default function AuditPage() {
  const [search, setSearch] = useQueryState("search", parseAsString.withDefault(""));
  const report = useLive<Report>("audit", { search, team: useTeam(), limit: MOST_PLACES }, { refreshMs: REFRESH_MS });
  const searchBox = (
    <input
      type="search"
      aria-label="Search by name"
      placeholder="Queue, client or policy"
      className="control w-56"
      maxLength={255}
      value={search}
      onChange={({ target }) => void setSearch(target.value)}
    />
  );
  return (
    <Page title="Audit" lead="Flaws in how queues and clients are set up, riskiest first. None of this pages anyone." actions={searchBox}>
      <Loaded query={report}>{(answer) => <Findings report={answer} search={search} />}</Loaded>
    </Page>
  );
}
