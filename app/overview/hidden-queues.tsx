import type { ClusterSummary } from "@/app/api/v1/status/summary";
import { Fix } from "@/app/status/fix";
import { Notice } from "@/app/ui/notice";

/** Shows why queues go unwatched from the first poll on. The `blind-spot` alert says the same, but only after its `for` duration. */
export function HiddenQueues({ cluster: { name, blindSpots } }: { cluster: ClusterSummary }) {
  return blindSpots
    .filter(({ hidesQueues }) => hidesQueues)
    .map(({ id, message, fix }) => (
      <Notice key={id} state="warning" title={`Thump cannot watch every queue on ${name}`}>
        <p>{message}</p>
        <Fix fix={fix} />
      </Notice>
    ));
}
