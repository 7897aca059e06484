/** Measures what the polls of the last few minutes have asked of the broker. */
import type { Client } from "./http/client";
import type { Source } from "./snapshot";

export interface PollingCost {
  /** Of the queues' counts. Null until there have been any. */
  source: Source | null;
  /** The mean time between reads of the queues that change, and between lists of all. Null until there have been two. */
  roundSeconds: number | null;
  sweepSeconds: number | null;
  requestsPerMinute: number;
  /** The time that those requests waited for their replies, added up. */
  requestSecondsPerMinute: number;
}

const WINDOW_MS = 600_000;

type Poll = { at: number; requests: number; requestMs: number; roundAt: number; isSweep: boolean };

const meanGapSeconds = (times: number[]): number | null =>
  times.length < 2 ? null : ((times.at(-1) ?? 0) - (times[0] ?? 0)) / (times.length - 1) / 1000;

export class CostMeter {
  source: Source | null = null;
  private readonly totals = { requests: 0, requestMs: 0 };
  private polls: Poll[] = [];

  readonly metered = (client: Client): Client => ({
    ...client,
    get: (path, read) => {
      const askedAt = Date.now();
      this.totals.requests++;
      return client.get(path, read).finally(() => (this.totals.requestMs += Date.now() - askedAt));
    },
  });

  notePoll(poll: Pick<Poll, "at" | "roundAt" | "isSweep">): void {
    this.polls = [...this.polls.filter(({ at }) => poll.at - at < WINDOW_MS), { ...poll, ...this.totals }];
  }

  read(): PollingCost {
    const { polls, source } = this;
    const [first, last] = [polls[0], polls.at(-1)];
    const perMinute = (total: "requests" | "requestMs") =>
      first && last && last.at > first.at ? ((last[total] - first[total]) * 60_000) / (last.at - first.at) : 0;
    return {
      source,
      roundSeconds: meanGapSeconds([...new Set(polls.map(({ roundAt }) => roundAt))].filter(Number.isFinite)),
      sweepSeconds: meanGapSeconds(polls.filter(({ isSweep }) => isSweep).map(({ at }) => at)),
      requestsPerMinute: perMinute("requests"),
      requestSecondsPerMinute: perMinute("requestMs") / 1000,
    };
  }
}
