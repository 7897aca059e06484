"use client";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { useState } from "react";
import type { QueueDetail } from "@/app/api/v1/queue/detail";
import { useStatus } from "@/app/shell/use-status";
import { Field, Segmented, Select } from "@/app/ui/controls";
import { Panel } from "@/app/ui/frame";
import { useLive } from "@/app/ui/live";
import { Notice } from "@/app/ui/notice";
import type { EffectiveSetting } from "@/lib/config/effective";
import { readQuantity, writeQuantity } from "@/lib/config/quantity";
import { ROUND_VALUES } from "@/lib/config/snippet";
import type { QueueRef } from "@/lib/store/rows/ids";
import { UNIT_WORDS } from "@/lib/text/quantities";
import { WhatIfResult } from "./what-if-result";

const SPANS = ["6h", "24h", "7d", "30d"] as const;
const SPAN_OPTIONS = SPANS.map((span) => ({ value: span, label: span }));

interface MoverProps {
  setting: EffectiveSetting;
  /** As the URL has it. */
  value: string | null;
  onMove(value: string): void;
}

/** A slider over round values, and a field for any other. Each move costs a replay, so it counts only once it is let go. */
function Mover({ setting: { unit, about, value: present }, value, onMove }: MoverProps) {
  const [draft, setDraft] = useState(value ?? "");
  const steps = ROUND_VALUES[unit];
  const reading = draft.trim() === "" ? null : readQuantity(unit, draft);
  const shown = typeof reading === "number" ? reading : present;
  const position =
    shown === null
      ? 0
      : Math.max(
          0,
          steps.findLastIndex((step) => step <= shown),
        );
  const written = typeof reading === "number" ? writeQuantity(unit, reading) : value;
  const commit = (): void => void (written && written !== value && onMove(written));
  return (
    <div className="grid items-start gap-x-4 sm:grid-cols-[16rem_1fr]">
      <Field
        label="New value"
        value={draft}
        placeholder={present === null ? "not set" : `now ${UNIT_WORDS[unit](present)}`}
        hint={about}
        error={typeof reading === "string" ? `This ${reading}.` : null}
        onChange={({ target }) => setDraft(target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => key === "Enter" && commit()}
      />
      <input
        type="range"
        aria-label="Move the threshold"
        aria-valuetext={shown === null ? "not set" : UNIT_WORDS[unit](shown)}
        className="h-8 w-full accent-ink sm:mt-5"
        max={steps.length - 1}
        value={position}
        onChange={({ target }) => setDraft(writeQuantity(unit, steps[Number(target.value)] ?? 0))}
        onPointerUp={commit}
        onKeyUp={commit}
      />
    </div>
  );
}

export function WhatIf({ cluster, vhost, name }: QueueRef) {
  const queue = { cluster, vhost, name };
  const rules = useLive<QueueDetail>("queue", queue).data?.rules ?? [];
  const [threshold, setThreshold] = useQueryState("try", { defaultValue: "oldest-age.warning" });
  const [value, setValue] = useQueryState("value");
  const [since, setSince] = useQueryState("over", parseAsStringLiteral(SPANS).withDefault("24h"));
  const config = useStatus().status?.config;
  const [isInUse, setInUse] = useState(false);

  // A queue that can be shown here exists, so `queue-missing` does not apply.
  const movable = rules.filter(({ id }) => id !== "queue-missing");
  const settings = new Map<string, EffectiveSetting>(
    movable.flatMap(({ id, settings }) => settings.map((setting) => [`${id}.${setting.key}`, setting])),
  );
  const setting = settings.get(threshold);
  const spans = <Segmented label="How far back" value={since} options={SPAN_OPTIONS} onChange={(span) => setSince(span)} />;
  return (
    <Panel title="What if" note="Move a threshold and see what would have fired. Nothing is changed or sent." actions={spans}>
      <div className="flex flex-col gap-3" onFocus={() => setInUse(true)}>
        {config?.error && (
          <Notice state="warning" title="The changed config was refused, so this compares with the last good one">
            <p className="whitespace-pre-wrap">{config.error}</p>
          </Notice>
        )}
        <Select
          label="Threshold"
          value={threshold}
          options={[...settings.keys()].map((key) => ({ value: key, label: key }))}
          onChange={(chosen) => void Promise.all([setThreshold(chosen), setValue(null)])}
        />
        {setting && <Mover key={threshold} setting={setting} value={value} onMove={setValue} />}
        {setting && config && (isInUse || value) && (
          <WhatIfResult
            key={`${since} ${config.hash}`}
            config={config.hash}
            queue={queue}
            since={since}
            threshold={threshold}
            value={value}
          />
        )}
      </div>
    </Panel>
  );
}
