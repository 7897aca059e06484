/** A repeated request with at most one in flight. A reply that misses its poll is used by the next. */
import { problemOf } from "./fault";
import type { Part, Problem, Source } from "@/lib/rabbitmq/snapshot";

export const NOT_ASKED = { status: "not-asked" } as const;

export const seen = <T>(value: T, source: Source = "management", at = Date.now()): Part<T> => ({
  status: "seen",
  at,
  source,
  value,
});
export const failed = (problem: Problem): Part<never> => ({ status: "failed", at: Date.now(), problem });
export const valueOf = <T>(part: Part<T>): T | undefined => (part.status === "seen" ? part.value : undefined);
export const mapPart = <A, B>(part: Part<A>, change: (value: A) => B): Part<B> =>
  part.status === "seen" ? { ...part, value: change(part.value) } : part;

/** Gives undefined if the promise has not settled by the deadline. */
export async function until<T>(deadline: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), deadline - Date.now())));
  return Promise.race([promise, timeUp]).finally(() => clearTimeout(timer));
}

/** Back-off after problems that persist, where each retry fills the broker's log or takes its memory. */
const BACK_OFF_MS: Partial<Record<Problem["kind"], number>> = { denied: 15_000, "too-large": 300_000 };

interface Options {
  /** Describes a reply that is overdue. */
  overdue(waitedMs: number): Problem;
  /** How long an answer that nobody collected stays of use. */
  keepMs?: number;
}

type Answer<T> = Exclude<Part<T>, typeof NOT_ASKED>;

export class Reading<T> {
  /** The last value seen, however long ago. */
  value: T | undefined;
  askedAt = -Infinity;
  /** How long the last answer took. */
  tookMs = 0;
  /** Set from a failed or overdue reply until the next good one. */
  trouble: { problem: Problem; since: number } | null = null;
  private request: { answer?: Answer<T>; done: Promise<unknown> } | null = null;

  constructor(
    private readonly ask: () => Promise<T>,
    private readonly options: Options,
  ) {}

  get isWaiting(): boolean {
    return this.request !== null && !this.request.answer;
  }

  /** Asks if the value is wanted, and waits until the deadline for an answer to this or an earlier request. */
  async read(deadline: number, wanted = true): Promise<Part<T>> {
    const { overdue, keepMs = 90_000 } = this.options;
    if (this.request?.answer && Date.now() - this.request.answer.at > keepMs) this.request = null;
    if (!this.request) {
      if (!wanted) return NOT_ASKED;
      const refusal = this.trouble?.problem;
      if (refusal && Date.now() - this.askedAt < (BACK_OFF_MS[refusal.kind] ?? 0)) return failed(refusal);
    }
    const request = this.request ?? this.start();
    await until(deadline, request.done);
    if (request !== this.request) return NOT_ASKED;
    if (request.answer) return this.collect(request.answer);
    const waitedMs = Date.now() - this.askedAt;
    // A reply is overdue only past twice its usual time, since on a large broker it always outlasts a poll.
    return !this.trouble && waitedMs < 2 * this.tookMs ? NOT_ASKED : this.note(failed(overdue(waitedMs)));
  }

  /** Disregards the request that is under way. */
  forget(): void {
    this.request = null;
    this.trouble = null;
  }

  private start() {
    this.askedAt = Date.now();
    const answered = this.ask().then(seen, (error) => failed(problemOf(error)));
    const request: NonNullable<typeof this.request> = { done: answered.then((answer) => (request.answer = answer as Answer<T>)) };
    return (this.request = request);
  }

  private collect(answer: Answer<T>): Part<T> {
    this.request = null;
    this.tookMs = answer.at - this.askedAt;
    if (answer.status === "seen") this.value = answer.value;
    return this.note(answer);
  }

  private note(part: Part<T>): Part<T> {
    this.trouble = part.status === "failed" ? { problem: part.problem, since: this.trouble?.since ?? Date.now() } : null;
    return part;
  }
}
