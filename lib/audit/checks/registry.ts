import type { Check } from "@/lib/audit/check";
import type { FindingId } from "@/lib/config/audit";
import { autoAck, getLoop, redeliveries } from "./consuming";
import { hoardingConsumer, prefetchTooHigh, prefetchTooLow, unlimitedPrefetch } from "./prefetch";
import { noConfirms, sharedConnection, steadyChurn, steadyUnroutable } from "./publishing";
import {
  criticalNotDurable,
  criticalOnOneNode,
  deadLettersGoNowhere,
  deliveryLimitDrops,
  evenQuorum,
  mirroringPolicy,
  unreplicatedQuorum,
} from "./topology";

export const CHECKS: Record<FindingId, Check> = {
  "critical-not-durable": criticalNotDurable,
  "critical-on-one-node": criticalOnOneNode,
  "dead-letters-go-nowhere": deadLettersGoNowhere,
  "delivery-limit-drops": deliveryLimitDrops,
  "auto-ack": autoAck,
  "no-confirms": noConfirms,
  "steady-unroutable": steadyUnroutable,
  "mirroring-policy": mirroringPolicy,
  "unlimited-prefetch": unlimitedPrefetch,
  "shared-connection": sharedConnection,
  "unreplicated-quorum": unreplicatedQuorum,
  "even-quorum": evenQuorum,
  "hoarding-consumer": hoardingConsumer,
  "steady-churn": steadyChurn,
  "prefetch-too-high": prefetchTooHigh,
  "prefetch-too-low": prefetchTooLow,
  "get-loop": getLoop,
  redeliveries,
};
