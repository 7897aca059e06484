import { Panel, Tag } from "@/app/ui/frame";
import { type Column, Table } from "@/app/ui/table";
import type { EffectiveSetting } from "@/lib/config/effective";
import type { AppliedRule } from "@/lib/engine/views/applied-rules";
import { UNIT_WORDS } from "@/lib/text/quantities";

const HOLDS = ["for", "clear_for"];

/** Rules describe themselves in Markdown, for the config's reference. */
const plain = (about?: string): string | undefined => about?.replace(/`(.*?)`/g, "“$1”");

function Value({ name, value, from, about }: { name?: string; value: string; from: EffectiveSetting["from"]; about?: string }) {
  return (
    <span title={plain(about)} className="min-w-0">
      {name && <span className="text-muted">{name} </span>}
      <span className={from === "default" ? "" : "font-semibold"}>{value}</span>
      {from !== "default" && (
        <>
          {" "}
          <Tag>{from === "learned" ? from : `${from.file}:${from.line}`}</Tag>
        </>
      )}
    </span>
  );
}

const worded = ({ value, unit }: EffectiveSetting): string => (value === null ? "off" : UNIT_WORDS[unit](value));

function Values({ rule: { offAt, idleBecause, severity, settings, about } }: { rule: AppliedRule }) {
  if (offAt) return <Value value="off" from={offAt} />;
  if (idleBecause) return <span className="text-muted">off: {idleBecause}</span>;
  const set = settings.filter(({ value, from }) => value !== null || from !== "default");
  return (
    <div className="flex flex-wrap gap-x-5 gap-y-0.5">
      {set.every(({ key }) => HOLDS.includes(key)) && <span className="truncate text-muted @max-4xl:hidden">{plain(about)}</span>}
      {severity && <Value name="severity" value={severity.value} from={severity.origin} />}
      {set.map((setting) => (
        <span key={setting.key} className={`min-w-0 ${HOLDS.includes(setting.key) ? "@4xl:hidden" : ""}`}>
          <Value name={setting.key} value={worded(setting)} from={setting.from} about={setting.about} />
        </span>
      ))}
    </div>
  );
}

function hold(key: string, header: string): Column<AppliedRule> {
  function cell({ idleBecause, settings }: AppliedRule) {
    const setting = settings.find((candidate) => candidate.key === key);
    return setting && !idleBecause && <Value value={worded(setting)} from={setting.from} about={setting.about} />;
  }
  return { header, cell, numeric: true, from: "lg" };
}

const COLUMNS: Column<AppliedRule>[] = [
  {
    header: "Rule",
    cell: ({ id, about, idleBecause }) => (
      <span title={plain(about)} className={idleBecause ? "text-muted" : "font-medium"}>
        {id}
      </span>
    ),
  },
  { header: "Thresholds", grows: true, cell: (rule) => <Values rule={rule} /> },
  hold("for", "Fires after"),
  hold("clear_for", "Clears after"),
];

const isIdle = ({ idleBecause }: AppliedRule): number => Number(idleBecause !== null);

export function Thresholds({ rules }: { rules: AppliedRule[] }) {
  return (
    <Panel flush title="Thresholds" note="Defaults, unless marked as learned or with a line of the config">
      <Table
        label="Thresholds"
        columns={COLUMNS}
        rows={rules.toSorted((one, other) => isIdle(one) - isIdle(other))}
        rowKey={({ id }) => id}
      />
    </Panel>
  );
}
