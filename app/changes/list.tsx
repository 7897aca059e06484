import { changeWords } from "@/app/api/v1/changes/list";
import { Moment } from "@/app/ui/figures";
import type { StoredChange } from "@/lib/store/changes";

export function Changes({ changes }: { changes: StoredChange[] }) {
  return (
    <ol className="max-h-72 divide-y overflow-y-auto -outline-offset-2" tabIndex={0} aria-label="Changes">
      {changes.map((change) => (
        <li key={change.id} className="flex flex-wrap justify-between gap-x-4 px-4 py-2">
          <span className="min-w-0 wrap-anywhere">
            {change.url ? (
              <a href={change.url} target="_blank" rel="noreferrer" className="underline">
                {changeWords(change)}
              </a>
            ) : (
              changeWords(change)
            )}
            {change.author && <span className="text-muted"> · noted by {change.author}</span>}
          </span>
          <span className="text-xs/5 text-muted">
            <Moment at={change.at} />
          </span>
        </li>
      ))}
    </ol>
  );
}
