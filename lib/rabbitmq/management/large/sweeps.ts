/** Schedules a large cluster's sweeps: cheap ones for depths and definitions, and full ones with statistics. */
import { type Pace, isReadAllowed } from "@/lib/rabbitmq/management/schedule/budget";
import type { Detail, QueuesReply } from "@/lib/rabbitmq/management/replies/queues";
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";

/** How long a poll waits for a sweep before it reads the hot set. A later answer goes to the next poll. */
const WAIT_MS = 1500;
const LONG_TROUBLE_MS = 30_000;

export interface SweepConditions {
  rows: number;
  detail: Detail;
  /** The channels or the plugin show when an empty queue becomes active. */
  seesTraffic: boolean;
  /** The plugin shows that no queue has been added or deleted. */
  isConfirmed: boolean;
}

export class Sweeps {
  private hurryUntil = -Infinity;
  private statisticsPace: Pace = "rare";

  /** `list` is of the best detail that the broker can give, which is `statistics` unless they are off. */
  constructor(
    readonly list: Reading<QueuesReply>,
    readonly depthSweep: Reading<QueuesReply>,
  ) {}

  /** Sweeps as soon as the budget allows, and keeps that pace for `forMs`. */
  hurry(forMs = 0): void {
    this.hurryUntil = Math.max(this.hurryUntil, Date.now() + forMs);
  }

  /** Brings the next sweep with statistics forward, to make up for queues that could not be read on their own. */
  needStatistics(pace: Pace): void {
    if (this.statisticsPace !== "hurried") this.statisticsPace = pace;
  }

  /** Starts at most one sweep, and returns any that has finished. */
  async read(deadline: number, conditions: SweepConditions): Promise<{ swept?: QueuesReply; found?: QueuesReply }> {
    const due = this.due(conditions);
    const read = (sweep: Reading<QueuesReply>) =>
      sweep.read(Math.min(deadline, Date.now() + (sweep.tookMs < WAIT_MS ? WAIT_MS : 0)), sweep === due);
    const [swept, found] = (await Promise.all([read(this.list), read(this.depthSweep)])).map(valueOf);
    if (swept) this.statisticsPace = "rare";
    return swept ? { swept } : { found };
  }

  private due({ rows, detail, seesTraffic, isConfirmed }: SweepConditions): Reading<QueuesReply> | null {
    const { list, depthSweep } = this;
    const pace = Math.max(list.askedAt, depthSweep.askedAt) <= this.hurryUntil ? "hurried" : isConfirmed ? "relaxed" : "usual";
    const depthSweepFails = Date.now() - (depthSweep.trouble?.since ?? Infinity) > LONG_TROUBLE_MS;
    if (list.isWaiting || (depthSweep.isWaiting && !depthSweepFails)) return null;
    const isAlone = detail !== "statistics" || depthSweepFails || !seesTraffic;
    if (isReadAllowed(list, rows, list.trouble ? "hurried" : this.statisticsPace) || (isAlone && isReadAllowed(list, rows, pace)))
      return list;
    return detail === "statistics" && isReadAllowed(depthSweep, rows, depthSweep.trouble ? "hurried" : pace) ? depthSweep : null;
  }
}
