/** Accounts for each message of one queue: what the counters leave unexplained is booked under the way that it came or went. */
import { type Balance, type Booking, type Reading, bookWitnessed, marginOf, openBalance, settle } from "./balance";
import { flowBetween } from "./flow";
import { type Readings, readingsOf, reportedDepth } from "./readings";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, book, indexBefore } from "./window";

/** Why a message left unfinished. */
export type Reason = "rejected" | "deliveryLimit" | "expired" | "pushedOut" | "unexplained";

/** One of the queue's own limits, while it is taking messages. */
export type Limit = "expired" | "pushedOut" | "refused";

interface Balances {
  total: Balance;
  held: Balance;
}

export interface Accounts {
  /** Null until the samples since the last break span the statistics' lag. */
  balances: Balances | null;
  /** Which of them showed messages leaving when the break came. That needs no new proof afterwards. */
  wasLeaving: Record<keyof Balances, boolean>;
  /** Its depth when the balances were last open. */
  depthBeforeBreak: number | null;
  /** A running total of what depth gained across breaks. What it lost is unexplained. */
  cameInBreaks: number;
  /** For how long the broker has given the same depth. */
  sameDepthSeconds: number;
  /** The limit that was last reached, and how long ago. */
  limit: { which: Limit; secondsAgo: number } | null;
  /** Why the last rejects left, and the last waiting messages. */
  rejectedBy: Reason;
  droppedBy: Reason | "refused";
  /** Running totals of the messages that reached no other queue, by why they left. */
  lost: Record<Reason, number>;
  /** A running total of redeliveries. */
  retried: number;
  /** Arrivals that are likely but not booked, which ages go by. Negative for refusals. */
  likelyArrived: number;
}

export const newAccounts = (): Accounts => ({
  balances: null,
  wasLeaving: { total: false, held: false },
  depthBeforeBreak: null,
  cameInBreaks: 0,
  sameDepthSeconds: 0,
  limit: null,
  rejectedBy: "rejected",
  droppedBy: "unexplained",
  lost: { rejected: 0, deliveryLimit: 0, expired: 0, pushedOut: 0, unexplained: 0 },
  retried: 0,
  likelyArrived: 0,
});

/** What is known of the queue besides its samples. */
export interface Circumstances {
  /** How long the broker may go on giving a depth that is out of date. */
  staleSeconds: number;
  /** It has been empty and unchanged for so long that its depth and counters must agree. */
  isAtRest: boolean;
  /** "uncounted" consumers use a protocol with no counters. Such consumers may also have come and gone between two polls. */
  consumers: "counted" | "uncounted" | "maybe-uncounted";
  /** The limit that it is at or near. Where it is `hard` against it, depth cannot have grown unreported. */
  limit: { which: Limit; hard: boolean } | null;
  overflow: { which: Limit; maxLength: number } | null;
  deliveryLimit: number | null;
  /** Whether a returned message goes out before those that wait, or to the back. */
  returnsGoFirst: boolean;
  takesDeadLetters: boolean;
  /** Dead letters that have reached its targets, and that no source has accounted for. */
  unclaimedDeadLetters: number;
  /** Those that can only be its own, less what it has booked already. */
  unaccountedDeadLetters: number;
}

/** Rejected and dropped messages that were booked at this sample. Where they went is for the caller to book. */
export interface Departure extends Booking {
  reason: Reason;
}

/** One poll's work. */
interface Pass {
  accounts: Accounts;
  balances: Balances;
  samples: readonly Sample[];
  sample: Sample;
  previous: Sample;
  readings: Readings;
  known: Circumstances;
  seconds: number;
  patienceSeconds: number;
  departures: Departure[];
}

/** Takes in the newest of `samples`, which follows on from the others unless it is the only one. */
export function keepAccounts(accounts: Accounts, samples: readonly Sample[], known: Circumstances): Departure[] {
  const sample = samples[samples.length - 1] as Sample;
  const previous = samples[samples.length - 2];
  const seconds = previous ? (sample.at - previous.at) / 1000 : 0;
  const isSame = previous?.ready === sample.ready && previous.unacked === sample.unacked && previous.delayed === sample.delayed;
  const stoodSeconds = accounts.sameDepthSeconds + (isSame ? seconds : 0);
  accounts.sameDepthSeconds = isSame ? stoodSeconds : 0;
  if (known.limit) accounts.limit = { which: known.limit.which, secondsAgo: 0 };
  else if (accounts.limit) accounts.limit.secondsAgo += seconds;
  if (!previous && accounts.balances) {
    accounts.wasLeaving = { total: accounts.balances.total.direction > 0, held: accounts.balances.held.direction > 0 };
    accounts.balances = null;
  }

  const readings = readingsOf(samples, ...staleness(known, stoodSeconds, seconds));
  const { balances } = accounts;
  if (!balances || !previous) {
    openBalances(accounts, samples, readings, known);
    accounts.likelyArrived = 0;
    sample.margin = readings.total.most - readings.total.least + readings.total.slack;
    return [];
  }

  const patienceSeconds = Math.max(known.staleSeconds, 2 * seconds);
  const pass: Pass = { accounts, balances, samples, sample, previous, readings, known, seconds, patienceSeconds, departures: [] };
  const unbookedRejects = known.consumers === "uncounted" ? 0 : bookRejects(pass);
  const reading = bookTheRest(pass, unbookedRejects);
  estimateDepth(pass);
  accounts.depthBeforeBreak = sample.depth;
  sample.margin = Math.max(marginOf(balances.total, reading), known.consumers === "uncounted" ? 0 : marginOf(balances.held, readings.held));
  return pass.departures;
}

/** How old the whole depth can be, and the part that consumers hold. `stoodSeconds` is how long it had not changed. */
function staleness({ staleSeconds, limit }: Circumstances, stoodSeconds: number, stepSeconds: number): [total: number, held: number] {
  const lag = STATISTICS_LAG_SECONDS;
  // Where the statistics are slow, the poller reads them once an interval, just after they are due.
  const longest = stepSeconds > 2 * lag ? staleSeconds - lag : staleSeconds;
  // A depth that has stood may be the old report over again. Where no limit explains a loss, it gets a round's benefit of the doubt.
  const total = Math.min(longest, limit?.hard ? lag : Math.max(stoodSeconds + lag, limit ? 0 : 1.5 * lag));
  return [total, staleSeconds > 2 * lag ? total : lag];
}

function openBalances(accounts: Accounts, samples: readonly Sample[], readings: Readings, known: Circumstances): void {
  const spannedSeconds = ((samples[samples.length - 1] as Sample).at - (samples[0] as Sample).at) / 1000;
  if (!known.isAtRest && spannedSeconds < STATISTICS_LAG_SECONDS - POLL_JITTER_SECONDS) return;
  // Until the samples span the time for which a depth can be stale, the counters that it belongs with may not be among them.
  const unseen = known.isAtRest || accounts.sameDepthSeconds === 0 ? 0 : Math.max(0, known.staleSeconds / spannedSeconds - 1);
  function open(which: keyof Balances): Balance {
    const { least, most, slack } = readings[which];
    const balance = openBalance({ least, most, slack: slack + Math.ceil((most - least) * unseen) });
    return accounts.wasLeaving[which] ? { ...balance, direction: 1 } : balance;
  }
  const total = open("total");
  accounts.balances = { total, held: open("held") };

  const { depth } = samples[samples.length - 1] as Sample;
  const gained = depth - (accounts.depthBeforeBreak ?? depth);
  if (gained > total.high - total.level) accounts.cameInBreaks += gained;
  if (gained < total.low - total.level) accounts.lost.unexplained -= gained;
  accounts.depthBeforeBreak = depth;
}

/** Gives how many more consumers have surely let go, short of proof that they were rejected. */
function bookRejects(pass: Pass): number {
  const { accounts, balances, samples, sample, readings, known } = pass;
  const { total, held } = balances;
  const surelyGone = readings.total.least - readings.total.slack;
  const hasTotalFallen = surelyGone > Math.max(total.high, total.level + total.remainder);
  // What consumers have handed back waits among the ready, and is no reject. A first delivery shows that none is left there.
  const noneWaits = hasTotalFallen ? tookNew(samples, samples.length - 1) : known.returnsGoFirst && tookNew(samples, readings.firstDepth);
  const reading = { ...readings.held, least: readings.held.least - (noneWaits ? 0 : readings.readyNow) };
  // The last of a run of rejects are not among the ready if the total surely lacks them.
  const lastRejects = Math.min(held.remainder, surelyGone - total.level);
  if (lastRejects > 0) reading.least = Math.max(reading.least, Math.min(readings.held.least, held.level + lastRejects));
  // Unless arrivals go uncounted, no more can have been rejected than the total lacks. The rest were handed back, and dropped as they waited.
  const isFedUncounted = known.takesDeadLetters || sample.published === 0 || total.direction < 0;
  const lacking = readings.total.most + readings.total.slack - total.level;
  const isOnlyDropping = total.direction > 0 && sample.delivered === (samples[readings.firstDepth] as Sample).delivered;
  if (isOnlyDropping || (!isFedUncounted && reading.least - held.level > Math.max(0, lacking)))
    Object.assign(held, openBalance(readings.held));
  if (hasTotalFallen && reading.least - reading.slack > held.level) held.direction = 1;

  const isAtNoLimit = (accounts.limit?.secondsAgo ?? Infinity) > known.staleSeconds;
  const witnessed = isAtNoLimit && total.direction <= 0 ? Math.min(known.unaccountedDeadLetters, reading.most - held.level) : 0;
  const booking =
    witnessed > 0 ? bookWitnessed(held, reading, witnessed, pass.seconds) : settle(held, reading, pass.seconds, pass.patienceSeconds);
  // Consumers get no messages uncounted, so a fall is of messages that were handed back before the balance was opened.
  if (held.direction < 0) held.direction = 0;
  if (booking && booking.messages > 0) {
    book(samples, "rejected", booking.messages, booking.overSeconds);
    if (booking.overSeconds < Infinity)
      accounts.rejectedBy = reachedDeliveryLimit(samples, booking, known.deliveryLimit) ? "deliveryLimit" : "rejected";
    // While waiting messages are dropped, these may be among them, handed back first.
    pass.departures.push({ ...booking, doubt: booking.doubt + (total.direction > 0 ? booking.messages : 0), reason: accounts.rejectedBy });
    const doubt = marginOf(held, readings.held);
    [total.low, total.high] = [Math.min(total.low, total.level - doubt), Math.max(total.high, total.level + doubt)];
    for (const key of ["least", "most"] as const) readings.total[key] -= booking.messages;
    for (const key of ["least", "most", "newest"] as const) readings.counted[key] -= booking.messages;
  }
  return Math.max(0, (readings.isAfterBatch ? reading.most : reading.least) - held.level);
}

/** Whether there were first deliveries in every step that ends at sample `first` or later. */
function tookNew(samples: readonly Sample[], first: number): boolean {
  for (let index = Math.max(1, first); index < samples.length; index++) {
    const [from, to] = [samples[index - 1] as Sample, samples[index] as Sample];
    if (to.delivered - from.delivered <= to.redelivered - from.redelivered) return false;
  }
  return true;
}

function reachedDeliveryLimit(samples: readonly Sample[], { messages, overSeconds }: Booking, limit: number | null): boolean {
  if (limit === null) return false;
  const from = samples[indexBefore(samples, overSeconds + 2 * STATISTICS_LAG_SECONDS)] as Sample;
  return (samples[samples.length - 1] as Sample).redelivered - from.redelivered >= messages * Math.max(1, limit);
}

/** Books what came uncounted, and what left while it waited. Gives the reading that it went by. */
function bookTheRest(pass: Pass, unbookedRejects: number): Reading {
  const { accounts, samples, sample, previous, readings, known } = pass;
  const { total } = pass.balances;
  const reading = { ...readings.total, least: readings.total.least - unbookedRejects };
  // Where nothing is published, no count of publishes can be behind: whatever it holds or has finished has surely arrived.
  if (known.takesDeadLetters && sample.published === (samples[0] as Sample).published)
    reading.most = Math.min(readings.counted.most - reportedDepth(sample), readings.counted.newest);
  // What a limit takes can hide in a wide range until long afterwards, and is still the limit's doing then.
  if (sample.published > previous.published) {
    if (known.limit?.hard && total.direction >= 0) [total.direction, accounts.droppedBy] = [1, known.limit.which];
    // The last publishes that a length limit took are counted after depth has fallen below it.
    const { which, secondsAgo = Infinity } = accounts.limit ?? {};
    const wasFull = which !== "expired" && which === accounts.droppedBy && secondsAgo <= STATISTICS_LAG_SECONDS;
    if (total.direction > 0 && wasFull) total.remainder = Infinity;
  }
  const wasLeaving = total.direction > 0;
  const moved = settle(total, reading, pass.seconds, pass.patienceSeconds);
  if (moved && moved.messages < 0) book(samples, "arrived", -moved.messages, moved.overSeconds);
  if (!moved || moved.messages < 0) return reading;

  const way = wayOut(pass, moved, wasLeaving);
  if (way === "purged") {
    Object.assign(total, { direction: 0, remainder: 0 });
    // A purge takes everything, so the dead letters that are there just after one are new.
    const since = known.takesDeadLetters && sample.published === previous.published ? sample.ready : 0;
    book(samples, "purged", moved.messages + since, 0);
    book(samples, "arrived", since, 0);
  } else if (way === "consumed") book(samples, way, moved.messages, moved.overSeconds);
  else {
    accounts.droppedBy = way;
    book(samples, way === "refused" ? way : "dropped", moved.messages, moved.overSeconds);
    if (way !== "refused") pass.departures.push({ ...moved, reason: way });
  }
  return reading;
}

function wayOut(
  { accounts, samples, sample, readings, known }: Pass,
  moved: Booking,
  wasLeaving: boolean,
): Limit | Reason | "consumed" | "purged" {
  const { limit, droppedBy } = accounts;
  const { messages, overSeconds } = moved;
  if (known.consumers === "uncounted") return "consumed";
  if (overSeconds === Infinity) return known.consumers === "counted" ? droppedBy : "consumed";
  // They may have left at any time since the accounts were last exact enough to have shown them.
  const exactAt = (samples.slice(0, -1).findLast(({ margin }) => margin < messages) ?? (samples[0] as Sample)).at;
  const withinSeconds = Math.max(overSeconds, (sample.at - exactAt) / 1000) + known.staleSeconds;
  const recentLimit = limit && limit.secondsAgo <= withinSeconds ? limit.which : null;
  const lately = flowBetween(samples[Math.max(0, indexBefore(samples, 2 * STATISTICS_LAG_SECONDS) - 1)] as Sample, sample);
  const fall = readings.mostReady - sample.ready;
  // Consumers that drain a queue empty it too, just as the last of what it dropped is booked.
  const isDrained = (wasLeaving || recentLimit !== null) && (lately.taken + lately.requeued) * 2 >= fall;
  const wasEmptied = fall > sample.ready && messages * 2 >= fall && messages <= 2 * fall && !isDrained;
  // It can have been over its limit only if that has just been lowered.
  if (known.overflow?.which === "pushedOut" && readings.mostReady > known.overflow.maxLength + messages / 2) return "pushedOut";
  if (recentLimit && (!wasEmptied || recentLimit === "expired")) return recentLimit;
  if (known.consumers === "maybe-uncounted") return "consumed";
  // A purge makes no dead letters, so a batch that turns up in the target has expired.
  if (wasEmptied && known.unclaimedDeadLetters * 2 < messages && !(wasLeaving && droppedBy === "unexplained")) return "purged";
  // A batch can overflow a queue and be worked off again between two polls.
  const { published } = flowBetween(samples[indexBefore(samples, withinSeconds)] as Sample, sample);
  if (known.overflow && readings.mostReady + published > known.overflow.maxLength) return known.overflow.which;
  return wasLeaving ? droppedBy : "unexplained";
}

/** While nothing moves uncounted, the counters tell how depth has changed since the broker gave it. */
function estimateDepth({ accounts, balances: { total, held }, sample, previous, readings: { counted, mostReady }, known }: Pass): void {
  const reported = reportedDepth(sample);
  const fitted = Math.min(Math.max(total.level, counted.least - reported), counted.most - reported);
  if (total.direction === 0 && held.direction === 0) sample.depth = Math.max(0, counted.newest - fitted);
  const unbooked = counted.newest - sample.depth - total.level;
  const isBeingPurged =
    known.takesDeadLetters && sample.published === previous.published && unbooked > sample.ready && mostReady > 2 * sample.ready;
  accounts.likelyArrived = isBeingPurged ? sample.ready : unbooked < 0 || known.limit?.which === "refused" ? -unbooked : 0;
}
