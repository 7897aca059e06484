import type { RuleVerdict } from "@/lib/engine/views/applied-rules";
import type { ClusterView } from "@/lib/engine/views/cluster-view";

export interface ClusterDetail extends Omit<ClusterView, "verdicts"> {
  rules: RuleVerdict[];
}
