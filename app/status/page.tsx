"use client";
import type { Status } from "@/app/api/v1/status/status";
import { useStatus } from "@/app/shell/use-status";
import { Ago, UNKNOWN } from "@/app/ui/figures";
import { Page, Panel } from "@/app/ui/frame";
import { Loaded } from "@/app/ui/live";
import { Notice } from "@/app/ui/notice";
import { StateBadge } from "@/app/ui/state";
import { duration } from "@/lib/text/quantities";
import { Fact, Facts } from "./facts";
import { Receivers } from "./receivers";
import { Reachability } from "./reachability";

const SIGN_INS = {
  open: "None: this machine only",
  password: "Password",
  proxy: "Single sign-on proxy",
  token: "Token",
  oidc: "OpenID Connect",
};

function Worker({ status: { worker, user } }: { status: Status }) {
  const condition = worker && (
    <StateBadge state={worker.ticking ? "ok" : "critical"}>
      {worker.ticking ? "Ticked" : "Stopped"} <Ago at={worker.tickedAt} />
    </StateBadge>
  );
  return (
    <Panel title="Thump" actions={condition ?? <StateBadge state="critical">No worker has run</StateBadge>}>
      <Facts>
        <Fact label="Version">{worker?.version ?? UNKNOWN}</Fact>
        <Fact label="Worker started">{worker ? <Ago at={worker.startedAt} /> : UNKNOWN}</Fact>
        <Fact label="Polls every">{worker ? duration(worker.pollIntervalSeconds) : UNKNOWN}</Fact>
        <Fact label="Sign-in">{SIGN_INS[user.via]}</Fact>
      </Facts>
    </Panel>
  );
}

function Config({ config: { hash, commit, loadedAt, error } }: { config: NonNullable<Status["config"]> }) {
  return (
    <Panel title="Config">
      <div className="flex flex-col gap-3">
        <Facts>
          <Fact label="Hash">
            <code title={hash}>{hash.slice(0, 12)}</code>
          </Fact>
          <Fact label="Commit">{commit ? <code title={commit}>{commit.slice(0, 12)}</code> : "Not in git"}</Fact>
          <Fact label="Loaded">
            <Ago at={loadedAt} />
          </Fact>
        </Facts>
        {error && (
          <Notice state="warning" title="The changed config was refused, and the one above is still running">
            <pre className="font-mono text-xs/5 whitespace-pre-wrap">{error}</pre>
          </Notice>
        )}
      </div>
    </Panel>
  );
}

export default function StatusPage() {
  return (
    <Page title="Status" lead="Whether Thump itself is working, and what it cannot see.">
      <Loaded query={useStatus().query}>
        {(status) => (
          <>
            <Worker status={status} />
            {status.clusters.map((cluster) => (
              <Reachability key={cluster.name} cluster={cluster} />
            ))}
            <Receivers receivers={status.receivers} />
            {status.config && <Config config={status.config} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
