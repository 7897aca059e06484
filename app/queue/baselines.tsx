"use client";
import { RotateCcw } from "lucide-react";
import dynamic from "next/dynamic";
import { useState } from "react";
import type { QueueDetail } from "@/app/api/v1/queue/detail";
import { Button } from "@/app/ui/controls";
import { Ago } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { type Column, Table } from "@/app/ui/table";
import { type BaselineWords, baselineWords } from "@/lib/engine/views/baseline-view";

const SignedDialog = dynamic(async () => (await import("@/app/ui/signed-dialog")).SignedDialog, { ssr: false });

const COLUMNS: Column<BaselineWords>[] = [
  {
    header: "What",
    grows: true,
    cell: ({ label, from, limit, ceiling }) => (
      <span className="block whitespace-normal">
        <span className="font-medium">{label}</span> <span className="text-muted">from {from}</span>
        <span className="block text-xs text-soft @xl:hidden">
          {[limit && `limit ${limit}`, ceiling && `ceiling ${ceiling}`].filter(Boolean).join(" · ")}
        </span>
      </span>
    ),
  },
  { header: "Usual", numeric: true, cell: ({ usual }) => usual },
  { header: "Limit", numeric: true, from: "sm", cell: ({ limit }) => limit },
  { header: "Ceiling", numeric: true, from: "sm", cell: ({ ceiling }) => ceiling },
];

export function Baselines({ detail: { view, lastReset } }: { detail: QueueDetail }) {
  const [resetting, setResetting] = useState(false);
  const { cluster, vhost, name, baselines = [] } = view;
  const reset = lastReset && (
    <>
      . Reset by {lastReset.author} <Ago at={lastReset.at} />
    </>
  );
  return (
    <Panel
      flush
      title="What is usual here"
      note={<>Learning never lifts a limit past its ceiling{reset}</>}
      actions={
        baselines.length > 0 && (
          <Button onClick={() => setResetting(true)}>
            <RotateCcw /> Reset
          </Button>
        )
      }
    >
      {baselines.length > 0 ? (
        <Table label="What is usual here" columns={COLUMNS} rows={baselines.map(baselineWords)} rowKey={({ label }) => label} />
      ) : (
        <p className="px-4 py-3 text-muted">Nothing has been learned yet. The first values come once messages have gone through it.</p>
      )}
      {resetting && (
        <SignedDialog
          title="Reset baselines"
          path="queue/baselines/reset"
          body={{ cluster, vhost, name }}
          onClose={() => setResetting(false)}
        >
          Thump forgets all that it has learned of {name}, incidents that were ended as expected included, and starts again as on the first
          day. Use it when the queue&apos;s work has changed, or something wrong was learned.
        </SignedDialog>
      )}
    </Panel>
  );
}
