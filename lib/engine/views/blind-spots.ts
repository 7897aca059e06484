import { rulesLimitedBy, rulesNeeding } from "@/lib/engine/rules/registry";
import type { BlindSpot } from "@/lib/rabbitmq/snapshot";

export interface BlindSpotView extends Omit<BlindSpot, "missing"> {
  rulesOff: string[];
  /** Rules that still work, but see less. A view that an earlier release stored has none. */
  rulesLimited?: string[];
}

export const blindSpotView = ({ id, message, fix, hidesQueues, missing = [] }: BlindSpot): BlindSpotView => ({
  id,
  message,
  fix,
  hidesQueues,
  rulesOff: rulesNeeding(missing),
  rulesLimited: rulesLimitedBy(missing),
});
