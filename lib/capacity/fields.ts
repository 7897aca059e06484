import * as z from "zod";
import { count, duration, oneOf, rate as rateWithUnit, size as anySize } from "@/lib/config/values";

/** One input, the same in a URL, on the command line and in every calculator that takes it. */
export interface Field<Value = unknown> {
  label: string;
  about: string;
  schema: z.ZodType<Value>;
  choices?: readonly string[];
}

/** Every rate on a RabbitMQ screen is per second, so a bare number is too. */
const rate = z.preprocess((text: string) => (/^[\d\s,.'_]+(k|e\d+)?$/i.test(text) ? `${text}/s` : text), rateWithUnit);

const size = z
  .string()
  .refine((text) => !/^[\d\s,.]+$/.test(text), "has no unit; add B, kB, MB or GB, as in 1kB")
  .pipe(anySize as z.ZodType<number, string>);

/** Bounds keep every sum finite, and catch a slip of unit. They are written as a user would write them. */
function quantity(label: string, about: string, unit: z.ZodType<number>, [least, most]: [string, string]): Field<number> {
  const [low, high] = [unit.parse(least), unit.parse(most)];
  const schema = unit
    .refine((value) => value > 0 || low === 0, "must be more than zero")
    .refine((value) => value >= low, `must be at least ${least}`)
    .refine((value) => value <= high, `must be at most ${most}`);
  return { label, about, schema };
}

function choice<const Word extends string>(label: string, about: string, choices: readonly Word[]): Field<Word> {
  return { label, about, choices, schema: oneOf(choices) };
}

export const FIELDS = {
  rate: quantity("Arrival rate", "Messages published, such as 500/s or 20/min", rate, ["0.001/h", "100,000,000/s"]),
  for: quantity("Consumers stopped for", "How long nothing is consumed, such as 10s or 1h", duration, ["1ms", "365d"]),
  size: quantity("Message size", "The average body, such as 1kB", size, ["1B", "1GB"]),
  type: choice("Queue type", "How the broker stores it", ["classic", "quorum", "stream"]),
  broker: choice("Overheads of RabbitMQ", "Take 4.2 for 3.12 and later", ["4.2", "3.10"]),
  replicas: quantity("Replicas", "Nodes that hold a copy; by default 1 for a classic queue, otherwise 3", count, ["1", "99"]),
  memory: quantity("Memory headroom", "Left on a node before its memory alarm, such as 2GB", size, ["1B", "100TB"]),
  disk: quantity("Disk headroom", "Left on a node before its disk alarm, such as 50GB", size, ["1B", "10PB"]),
  limit: quantity("Room under the length limit", "Messages that still fit under max-length", count, ["0", "1,000,000,000,000"]),
  work: quantity("Work time", "The handler's time for one message, such as 25ms", duration, ["0.001ms", "7d"]),
  consumers: quantity("Consumers", "How many run now", count, ["0", "1,000,000"]),
  active: choice("Active consumers", "With a single active consumer, the others only stand by", ["all", "single"]),
  parallel: quantity("Parallel workers", "Messages that one consumer works on at once; by default 1", count, ["1", "65,535"]),
  backlog: quantity("Backlog", "Messages waiting now", count, ["0", "1,000,000,000,000"]),
  within: quantity("Clear it within", "Time allowed for the backlog; by default 5m", duration, ["1s", "365d"]),
  lag: quantity("Statistics lag", "How far the figures trail the queue; by default 0s", duration, ["0s", "1h"]),
  rtt: quantity("Round trip", "From client to broker and back, such as 10ms", duration, ["0.001ms", "1m"]),
  prefetch: quantity("Prefetch", "Each consumer's limit now; leave it out if unlimited", count, ["1", "65,535"]),
  window: quantity("Confirm window", "Publishes awaiting a confirm at once", count, ["1", "100,000,000"]),
};

export type FieldName = keyof typeof FIELDS;

export type Inputs = { [Name in FieldName]: z.output<(typeof FIELDS)[Name]["schema"]> };

/** Inputs as they were written. */
export type Texts = Partial<Record<FieldName, string>>;
