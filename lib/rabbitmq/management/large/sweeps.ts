/** When a large cluster is swept, and how: cheaply for depths and make-up, or with the statistics. */
import { type Pace, hasRested } from "@/lib/rabbitmq/management/schedule/budget";
import type { Detail, QueuesReply } from "@/lib/rabbitmq/management/replies/queues";
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";

/** How long a poll waits for a sweep before it reads the queues in focus. A later answer goes to the next poll. */
const WAIT_MS = 1500;
const LONG_TROUBLE_MS = 30_000;

export interface Circumstances {
  rows: number;
  detail: Detail;
  /** Something else, the channels or the plugin, shows when a queue with no depth begins to work. */
  seesTraffic: boolean;
  /** Something else shows that no queue has come or gone. */
  isConfirmed: boolean;
}

export class Sweeps {
  private hurryUntil = -Infinity;
  private statisticsPace: Pace = "rare";

  /** `list` is of the best detail that the broker can give, which is `statistics` unless they are off. */
  constructor(
    readonly list: Reading<QueuesReply>,
    readonly scout: Reading<QueuesReply>,
  ) {}

  /** Has a sweep come as soon as the budget allows, and others after it until this long from now. */
  hurry(forMs = 0): void {
    this.hurryUntil = Math.max(this.hurryUntil, Date.now() + forMs);
  }

  /** Brings the next sweep with statistics forward, to make up for queues that could not be read on their own. */
  needStatistics(pace: Pace): void {
    if (this.statisticsPace !== "hurried") this.statisticsPace = pace;
  }

  /** Starts at most one, and gives what has come in. */
  async read(deadline: number, circumstances: Circumstances): Promise<{ swept?: QueuesReply; found?: QueuesReply }> {
    const due = this.due(circumstances);
    const read = (sweep: Reading<QueuesReply>) =>
      sweep.read(Math.min(deadline, Date.now() + (sweep.tookMs < WAIT_MS ? WAIT_MS : 0)), sweep === due);
    const [swept, found] = (await Promise.all([read(this.list), read(this.scout)])).map(valueOf);
    if (swept) this.statisticsPace = "rare";
    return swept ? { swept } : { found };
  }

  private due({ rows, detail, seesTraffic, isConfirmed }: Circumstances): Reading<QueuesReply> | null {
    const { list, scout } = this;
    const pace = Math.max(list.askedAt, scout.askedAt) <= this.hurryUntil ? "hurried" : isConfirmed ? "relaxed" : "usual";
    const scoutFails = Date.now() - (scout.trouble?.since ?? Infinity) > LONG_TROUBLE_MS;
    if (list.isWaiting || (scout.isWaiting && !scoutFails)) return null;
    const isAlone = detail !== "statistics" || scoutFails || !seesTraffic;
    if (hasRested(list, rows, list.trouble ? "hurried" : this.statisticsPace) || (isAlone && hasRested(list, rows, pace))) return list;
    return detail === "statistics" && hasRested(scout, rows, scout.trouble ? "hurried" : pace) ? scout : null;
  }
}
