import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, pending } from "@/lib/engine/rules/verdict";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { count, duration, list } from "@/lib/text/quantities";

/** Those with more behind them than they hold, the longest stopped first. */
function stoppedReaders({ consumers, activity }: QueueFacts) {
  return (consumers ?? [])
    .flatMap((consumer) => {
      const reader = activity.streamReaders?.byChannel[consumer.channel ?? ""];
      return reader?.stoppedSeconds && reader.behind >= (consumer.prefetch ?? 0) + SMALLEST_BACKLOG ? { consumer, ...reader } : [];
    })
    .sort((a, b) => b.stoppedSeconds - a.stoppedSeconds);
}

export const streamReaderStopped = defineQueueRule({
  id: "stream-reader-stopped",
  about: "An AMQP 0-9-1 reader of a stream holds its whole prefetch and acks nothing, while the stream grows.",
  quantity: "Reader stopped for",
  roles: ["stream"],
  needs: ["consumers", "channels"],
  leavesBacklog: true,
  settings: { ...durations(0, 20), after: setting("duration", 60, "How long a reader may go without acking.") },
  measure: (facts, { values }) => ({
    unit: "duration",
    value: stoppedReaders(facts)[0]?.stoppedSeconds ?? 0,
    limit: values.after,
    setting: "after",
  }),
  judge(facts, { value: seconds, limit }) {
    if (seconds === 0) return clear("no reader has stopped");
    if (seconds < limit) return pending("a reader has paused");
    const stopped = stoppedReaders(facts).filter(({ stoppedSeconds }) => stoppedSeconds >= limit);
    const all = stopped.length >= (facts.activeConsumers ?? 0);
    const names = list([...new Set(stopped.map(({ consumer }) => clientName(consumer, facts.clients)))]);
    const behind = Math.max(...stopped.map((reader) => reader.behind));
    return breach(all ? "critical" : "warning", () => ({
      what: stopped.length === 1 ? "has a reader that has stopped" : "has readers that have stopped",
      cause: {
        id: all ? "consumers-hung" : "consumer-hung",
        why: `No ack for ${duration(Math.round(seconds))}, and at least ${count(behind)} behind: ${names}.`,
        nextStep: `Restart ${names} from the last offset that was processed, before the stream's retention removes what is unread.`,
      },
      figures: [{ label: "Without an ack", value: duration(Math.round(seconds)), threshold: duration(limit) }],
    }));
  },
});
