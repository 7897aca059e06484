import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { lagOfReader } from "@/lib/engine/observe/queue/stream-readers";
import { stuckChannels } from "@/lib/engine/rules/queue/stuck-consumer";
import type { QueueConfig } from "@/lib/engine/rules/resolved-config";
import { MOST_ROWS } from "./most-rows";
import type { ConsumerView } from "./queue-view";

/** Those that are stuck first. */
export function consumerViews(facts: QueueFacts, { rules }: QueueConfig): ConsumerView[] {
  const { activity, clients, sample } = facts;
  const stalls = new Map(activity.channelStalls.map((stall) => [stall.channel, stall]));
  const stuck = new Set(stuckChannels(facts, rules["stuck-consumer"]?.settings.after?.value ?? null));
  const views = (facts.consumers ?? []).map((consumer): ConsumerView => {
    const { tag, connection, host, prefetch, manualAck, active, channel } = consumer;
    const stall = stalls.get(channel ?? "");
    const isCurrent = stall !== undefined && clients.from.channels !== null;
    return {
      tag,
      connection: clients.connections.get(connection ?? "")?.label ?? connection,
      host,
      prefetch,
      manualAck,
      active,
      lag: lagOfReader(consumer, activity.streamReaders),
      unacked: clients.channels.get(channel ?? "")?.unacked ?? null,
      ackPerSecond: isCurrent ? stall.ackPerSecond : null,
      progressAt: isCurrent ? sample.at - stall.seconds * 1000 : null,
      stuck: stall !== undefined && stuck.has(stall),
    };
  });
  return views.sort((a, b) => Number(b.stuck) - Number(a.stuck)).slice(0, MOST_ROWS);
}
