/** Schedules the two lists of every queue: the one with statistics, and a cheaper sweep of definitions and, if need be, depths. */
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";
import type { QueuesReply } from "@/lib/rabbitmq/management/replies/queues";
import { type Pace, isReadAllowed } from "@/lib/rabbitmq/management/schedule/budget";

const WAIT_MS = 2000;
const LONG_TROUBLE_MS = 30_000;

export interface SweepConditions {
  rows: number;
  /** The cheaper sweep would not do: the statistics are off, or nothing shows when an empty queue becomes active. */
  needsList: boolean;
  /** The plugin shows that no queue has been added or deleted. */
  isConfirmed: boolean;
}

/** What the list has given, or else the cheaper sweep. */
export type Swept = { listed?: QueuesReply; found?: QueuesReply };

export class Sweeps {
  private hurryUntil = -Infinity;
  private listPace: Pace = "rare";

  /** `list` is of the best detail that the broker can give, which is `statistics` unless they are off. */
  constructor(
    readonly list: Reading<QueuesReply>,
    readonly light: Reading<QueuesReply>,
  ) {}

  /** Sweeps as soon as the budget allows, and keeps that pace for `forMs`. */
  hurry(forMs = 0): void {
    this.hurryUntil = Math.max(this.hurryUntil, Date.now() + forMs);
  }

  /** Brings the next list forward, to make up for queues that are not read on their own. */
  needList(pace: Pace): void {
    if (this.listPace !== "hurried") this.listPace = pace;
  }

  /** Starts the one that is `due`, and returns any that has finished. A slow one is left for the next poll, unless nothing else is to be read. */
  async read(deadline: number, due: Reading<QueuesReply> | null, isAlone: boolean): Promise<Swept> {
    const read = (sweep: Reading<QueuesReply>) =>
      sweep.read(isAlone ? deadline : Math.min(deadline, Date.now() + (sweep.tookMs < WAIT_MS ? WAIT_MS : 0)), sweep === due);
    const [listed, found] = (await Promise.all([read(this.list), read(this.light)])).map(valueOf);
    if (listed) this.listPace = "rare";
    return listed ? { listed } : { found };
  }

  due({ rows, needsList, isConfirmed }: SweepConditions): Reading<QueuesReply> | null {
    const { list, light } = this;
    const sweptAt = Math.max(list.askedAt, light.askedAt);
    const pace = sweptAt <= this.hurryUntil ? "hurried" : isConfirmed ? "relaxed" : "usual";
    const lightFails = Date.now() - (light.trouble?.since ?? Infinity) > LONG_TROUBLE_MS;
    if (list.isWaiting || (light.isWaiting && !lightFails)) return null;
    if (isReadAllowed(list, rows, list.trouble ? "hurried" : this.listPace)) return list;
    if ((needsList || lightFails) && isReadAllowed(list, rows, pace)) return list;
    // The first follows the list at once, since it is what later ones are compared with.
    const isLightDue = isReadAllowed(
      { askedAt: light.value ? sweptAt : light.askedAt, tookMs: light.tookMs },
      rows,
      light.trouble ? "hurried" : pace,
    );
    const isListNext = needsList || (this.listPace === "hurried" && !list.trouble);
    return isLightDue && !isListNext ? light : null;
  }
}
