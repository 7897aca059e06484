import { ENDINGS } from "@/app/api/v1/incidents/[id]/detail";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import { stateOf } from "@/app/incidents/status-badges";
import { subjectPath } from "@/app/incidents/subject";
import { Ago } from "@/app/ui/figures";
import { Panel } from "@/app/ui/frame";
import { Link } from "@/app/ui/link";
import { StateIcon } from "@/app/ui/state";
import { titleOf } from "@/lib/engine/incidents/incident";
import { count, plural } from "@/lib/text/quantities";

export function Alerts({ incident: { alerts, alertCount } }: { incident: IncidentItem }) {
  const note =
    alertCount > alerts.length ? `The first ${count(alerts.length)}, likeliest cause first` : alertCount > 1 && "Likeliest cause first";
  return (
    <Panel flush title={plural(alertCount, "alert")} note={note}>
      <ul className="divide-y">
        {alerts.map((alert, index) => (
          <li key={`${alert.key} ${alert.firedAt}`} className="flex gap-2 px-4 py-2.5">
            <span>
              <StateIcon state={stateOf(alert)} />
            </span>
            <div className="min-w-0 wrap-anywhere">
              <Link href={subjectPath(alert.subject)} data-row className="link font-medium">
                {titleOf(alert)}
              </Link>
              {index > 0 && <p className="text-soft">{alert.diagnosis.summary}</p>}
              <p className="text-xs/5 text-muted">
                {alert.rule} · {alert.ended ? ENDINGS[alert.ended.how].toLowerCase() : "began"} <Ago at={alert.ended?.at ?? alert.since} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
