import type { AppliedRule } from "@/lib/engine/views/applied-rules";
import type { QueueView } from "@/lib/engine/views/queue-view";

export interface QueueDetail {
  view: QueueView;
  /** Every threshold that applies to it, and where that came from. */
  rules: AppliedRule[];
}
