import type { Unit } from "@/lib/config/setting";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { BrokerNode } from "@/lib/rabbitmq/snapshot";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { count, duration, rate, size } from "@/lib/text/quantities";
import { FIELDS, type FieldName, type Texts } from "./fields";
import { bufferedBacklog } from "./pace";
import { workBehindPace } from "./prefetch";
import { overheadsOf } from "./storage";

/** What the calculators can learn from the broker about one queue. */
export interface Measurements {
  view: Omit<QueueView, "consumerViews">;
  nodes: BrokerNode[] | null;
  version: string | null;
  /** As the config has it. */
  roundTripSeconds: number;
}

/** An input that the user did not type. With no text, the note says why there is none. */
export interface Filled {
  text?: string;
  origin: "measured" | "estimated" | "assumed";
  note?: string;
}

export type Filling = Partial<Record<FieldName, Filled>>;

/** Whether a consumer is busy shows only at polls, and this much is a few dozen of them. */
const LEAST_BUSY_SECONDS = 120;

/** As a user would type it, with no more digits than a measurement has. */
function written(unit: Unit, value: number): string {
  const round = (figure: number): number => Number(figure.toPrecision(3));
  if (unit === "count") return String(Math.floor(value));
  if (unit === "rate") return `${round(value)}/s`;
  if (unit === "duration") return value < 1 ? `${round(value * 1000)}ms` : `${round(value)}s`;
  return size(value).replace(" ", "");
}

const measured = (unit: Unit, value: number, note?: string): Filled => ({ text: written(unit, value), origin: "measured", note });
const missing = (note: string): Filled => ({ origin: "measured", note });

/** Prefetch of the average consumer. */
const prefetchOf = ({ prefetchCeiling, consumers }: Measurements["view"]): number =>
  typeof prefetchCeiling === "number" && consumers ? Math.max(1, prefetchCeiling / consumers) : Infinity;

const parallelOf = (typed: Texts): number => FIELDS.parallel.schema.safeParse(typed.parallel).data ?? 1;

/** One consumer's pace when it does not lack messages. */
function paceOf(view: Measurements["view"], typed: Texts): number | null {
  const { consumers, ready, ackPerSecond, capacityPerSecond, perConsumerPerSecond } = view;
  if (!consumers) return perConsumerPerSecond ?? null;
  const onlyBuffered = bufferedBacklog(view, parallelOf(typed)) > 0 && !(ready && capacityPerSecond);
  return ((onlyBuffered ? ackPerSecond : capacityPerSecond) ?? 0) / consumers;
}

function backlogOf(view: Measurements["view"], typed: Texts): Filled | undefined {
  if (view.ready === null || view.queue.type === "stream") return undefined;
  const buffered = bufferedBacklog(view, parallelOf(typed));
  const note = `${count(buffered)} of them wait in consumers' buffers, where added consumers cannot take them until the prefetch is lower.`;
  return measured("count", view.ready + buffered, buffered > 0 ? note : undefined);
}

/** With no backlog to show the pace, it follows from how often the consumers were seen busy. */
function usualWorkOf({ baselines }: Measurements["view"], typed: Texts): Filled | undefined {
  const work = baselines?.find(({ quantity }) => quantity === "work");
  if (!work || work.usual * work.weight < LEAST_BUSY_SECONDS) return undefined;
  const note = "From how often its consumers were seen busy. A backlog would show it more exactly.";
  return { text: written("duration", work.usual * parallelOf(typed)), origin: "estimated", note };
}

/** The broker sees neither the round trip nor the workers inside a consumer, so the estimate follows what was typed for them. */
function workOf({ view, roundTripSeconds }: Measurements, typed: Texts): Filled {
  const each = paceOf(view, typed);
  const usual = each ? undefined : usualWorkOf(view, typed);
  if (usual) return usual;
  if (!each && !view.consumers) return missing("It cannot be measured with no consumers. Type the handler's time for one message.");
  if (!each) return missing("It can be measured only while work waits. Time in the prefetch buffer is not work.");
  const seconds = workBehindPace(each, prefetchOf(view), {
    roundTripSeconds: FIELDS.rtt.schema.safeParse(typed.rtt).data ?? roundTripSeconds,
    parallel: parallelOf(typed),
  });
  const note = `Each consumer ${view.consumers ? "does" : "did"} ${rate(each)} while work waits.`;
  if (seconds === null) return missing(`${note} So the round trip must be under ${duration(prefetchOf(view) / each)}.`);
  return { text: written("duration", seconds), origin: "estimated", note };
}

/** Every replica holds a whole copy, so the node with the least room decides. */
function headroom({ view: { queue }, nodes }: Measurements, roomOn: (node: BrokerNode) => number | null): Filled {
  const homes = queue.members ?? [queue.node];
  const rooms = (nodes ?? []).flatMap((node) => {
    const bytes = homes.includes(node.name) ? roomOn(node) : null;
    return bytes === null ? [] : [{ name: node.name, bytes }];
  });
  const [least] = rooms.sort((one, other) => one.bytes - other.bytes);
  if (!least) return missing("The broker does not show it.");
  return least.bytes > 0
    ? measured("size", least.bytes, `On ${least.name}, shared with its other queues.`)
    : measured("size", 1, `${least.name} is at its alarm.`);
}

const between = (high: number | null, low: number | null): number | null => (high === null || low === null ? null : high - low);

function roomUnderLimit({ queue: { settings, readyBytes }, ready, messageBytes }: Measurements["view"]): Filled | undefined {
  const byLength = (settings.maxLength ?? Infinity) - (ready ?? 0);
  const byBytes = messageBytes ? ((settings.maxLengthBytes ?? Infinity) - (readyBytes ?? 0)) / messageBytes : Infinity;
  const room = Math.max(0, Math.min(byLength, byBytes));
  return Number.isFinite(room) ? { ...measured("count", room), origin: byBytes < byLength ? "estimated" : "measured" } : undefined;
}

export function fillFromQueue(measurements: Measurements, typed: Texts): Filling {
  const { view, version, roundTripSeconds } = measurements;
  const { queue, inPerSecond, messageBytes, consumers } = view;
  const { ttlSeconds, singleActiveConsumer } = queue.settings;
  const prefetch = prefetchOf(view);
  return {
    rate: inPerSecond ? measured("rate", inPerSecond) : missing(inPerSecond === 0 ? "Nothing is arriving now." : "It is not known yet."),
    for: {
      text: "1h",
      origin: "assumed",
      note: ttlSeconds === null ? undefined : `Its messages expire after ${duration(ttlSeconds)}.`,
    },
    size: messageBytes
      ? measured("size", Math.ceil(messageBytes))
      : { text: "1kB", origin: "assumed", note: "It shows only once messages wait." },
    type: { text: queue.type, origin: "measured" },
    broker: { text: overheadsOf(version), origin: version ? "measured" : "assumed" },
    replicas: measured("count", queue.members?.length || 1),
    memory: headroom(measurements, (node) => between(node.memoryLimitBytes, node.memoryBytes)),
    disk: headroom(measurements, (node) => between(node.diskFreeBytes, node.diskFreeLimitBytes)),
    limit: roomUnderLimit(view),
    work: workOf(measurements, typed),
    consumers: consumers === null ? missing("It is not known yet.") : measured("count", consumers),
    active: { text: singleActiveConsumer ? "single" : "all", origin: "measured" },
    backlog: backlogOf(view, typed),
    lag: { text: written("duration", STATISTICS_LAG_SECONDS), origin: "assumed" },
    rtt: { text: written("duration", roundTripSeconds), origin: "assumed", note: "The broker cannot see it." },
    prefetch: Number.isFinite(prefetch) ? measured("count", prefetch) : undefined,
  };
}

/** A typed value overrides a measured one, even when it is empty. */
export function textsOf(filling: Filling, typed: Texts): Texts {
  return { ...Object.fromEntries(Object.entries(filling).map(([name, filled]) => [name, filled?.text])), ...typed };
}
