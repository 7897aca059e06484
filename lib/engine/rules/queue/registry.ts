import type { QueueRule } from "@/lib/engine/rules/queue-rule";
import { consumerTimeout } from "./consumer-timeout";
import { deadLetterRate } from "./dead-letter-rate";
import { depth } from "./depth";
import { depthGrowth } from "./depth-growth";
import { jobCutOff } from "./job-cut-off";
import { messageLoss } from "./message-loss";
import { minConsumers } from "./min-consumers";
import { nearLimit } from "./near-limit";
import { noConsumers } from "./no-consumers";
import { oldestAge } from "./oldest-age";
import { queueSilent } from "./queue-silent";
import { redeliveryLoop } from "./redelivery-loop";
import { retryRate } from "./retry-rate";
import { streamReaderStopped } from "./stream-reader-stopped";
import { stuckConsumer } from "./stuck-consumer";
import { unackedLeak } from "./unacked-leak";
import { unackedSaturation } from "./unacked-saturation";

/** Causes before their symptoms: the first that fires speaks for the incident. */
export const QUEUE_RULES: readonly QueueRule[] = [
  jobCutOff,
  noConsumers,
  stuckConsumer,
  streamReaderStopped,
  messageLoss,
  redeliveryLoop,
  deadLetterRate,
  retryRate,
  unackedLeak,
  consumerTimeout,
  minConsumers,
  depthGrowth,
  nearLimit,
  oldestAge,
  unackedSaturation,
  depth,
  queueSilent,
];

export const QUEUE_RULE_IDS: ReadonlySet<string> = new Set(QUEUE_RULES.map(({ id }) => id));
