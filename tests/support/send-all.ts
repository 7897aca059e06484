import type { Outbox } from "@/alerts/delivery/outbox";
import { recipientOf, send } from "@/alerts/delivery/send";
import { SendQueue } from "@/alerts/delivery/send-queue";
import type { Config } from "@/lib/config/config";

/** Empties an outbox into real receivers, with no pause between messages. `now` is a virtual clock's. */
export async function sendAll(outbox: Outbox, { receivers }: Config, now: number) {
  for (const receiver of receivers) {
    const queue = new SendQueue(recipientOf(receiver), 0);
    for (let next; typeof (next = queue.next([outbox], now, 0)) !== "number";) {
      const result = await send(receiver, next.message, "http://thump", next.thread);
      if ("error" in result) throw result.error;
      next.finish(result, now, 0);
    }
  }
}
