/** Compares the overview's total depth with the known queues' sum. A growing difference is a backlog in a queue outside the hot set. */
import type { Queue } from "@/lib/rabbitmq/snapshot";

const NOTICEABLE = 20;
/** The total and the queues are read a moment apart, so one poll proves nothing. */
const POLLS_IN_A_ROW = 2;

export const depthOf = (queue: Queue | undefined): number => (queue?.ready ?? 0) + (queue?.unacked ?? 0);

export class UnexplainedDepth {
  /** What even a sweep does not explain, such as the queues of a hidden vhost. */
  private usual = 0;
  private polls = 0;

  /** `drained` is how much the queues that were just read have lost, which the total may still include. Gives whether to look for it. */
  isGrowing(total: number | null, known: Iterable<Queue>, drained: number, justSwept: boolean): boolean {
    let excess = (total ?? 0) - drained;
    for (const queue of known) excess -= depthOf(queue);
    if (justSwept) this.usual = Math.max(0, excess);
    this.polls = excess - this.usual >= NOTICEABLE ? this.polls + 1 : 0;
    return this.polls >= POLLS_IN_A_ROW;
  }
}
