import type { Silence } from "@/lib/engine/notify/silence";

export type { SilencePreview } from "@/lib/engine/notify/preview";

export interface SilenceList {
  /** In force or still to come, soonest end first. */
  current: Silence[];
  /** The last 100, newest first. */
  ended: Silence[];
}
