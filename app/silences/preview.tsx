import type { SilencePreview } from "@/app/api/v1/silences/types";
import { Loaded, useLive } from "@/app/ui/live";
import { StateIcon } from "@/app/ui/state";
import type { AlertMatch } from "@/lib/config/delivery";
import { nameInVhost } from "@/lib/text/names";
import { count, list, plural } from "@/lib/text/quantities";
import { inFormWords } from "./labels";

const MOST_SHOWN = 5;

function Matches({ preview: { alerts, queues } }: { preview: SilencePreview }) {
  const names = queues.items.slice(0, MOST_SHOWN).map(({ name, vhost }) => nameInVhost(name, vhost));
  if (queues.total > names.length) names.push(`${count(queues.total - names.length)} more`);
  return (
    <>
      <p className="font-medium">
        {alerts.total > 0 ? `It silences ${plural(alerts.total, "alert")} firing now` : "It matches no alert that is firing now"}
      </p>
      <ul className="empty:hidden">
        {alerts.items.slice(0, MOST_SHOWN).map(({ severity, title, rule }, index) => (
          <li key={index}>
            <StateIcon state={severity} /> {title} <span className="text-muted">{rule}</span>
          </li>
        ))}
      </ul>
      <p className="text-muted">
        {queues.total > 0 ? `It covers ${plural(queues.total, "queue")}: ${list(names, Infinity)}.` : "It covers no queue."}
      </p>
    </>
  );
}

/** A parameter holds one glob, so several go in braces. */
const asParameters = (match: AlertMatch): Record<string, string> =>
  Object.fromEntries(Object.entries(match).map(([key, globs]) => [key, globs.length > 1 ? `{${globs.join(",")}}` : globs.join()]));

/** What a silence would keep quiet, as its patterns are typed. */
export function Preview({ match }: { match: AlertMatch }) {
  const given = Object.keys(match).length > 0;
  const preview = useLive<SilencePreview>("silences/preview", asParameters(match), { enabled: given, refreshMs: 10_000 });
  return (
    <section aria-label="Preview" aria-live="polite" className="flex flex-col gap-1 rounded-md border bg-canvas px-3 py-2 wrap-anywhere">
      {given && preview.error ? (
        <p className="text-critical">{inFormWords(preview.error.message)}</p>
      ) : given ? (
        <Loaded query={preview}>{(loaded) => <Matches preview={loaded} />}</Loaded>
      ) : (
        <p className="text-muted">Fill in at least one pattern to see what it matches.</p>
      )}
    </section>
  );
}
