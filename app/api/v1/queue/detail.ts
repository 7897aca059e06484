import type { AppliedRule } from "@/lib/engine/views/applied-rules";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Signature } from "@/lib/store/alerting/feedback";

export interface QueueDetail {
  view: QueueView;
  /** Each rule's verdict and thresholds, and where those came from. */
  rules: AppliedRule[];
  /** Who last reset its baselines. */
  lastReset: Signature | null;
}
