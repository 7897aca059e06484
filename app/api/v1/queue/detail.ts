import type { AppliedRule } from "@/lib/engine/views/applied-rules";
import type { QueueView } from "@/lib/engine/views/queue-view";

export interface QueueDetail {
  view: QueueView;
  /** Each rule's verdict and thresholds, and where those came from. */
  rules: AppliedRule[];
}
