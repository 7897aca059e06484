import { type Step, type WhatIf, defineCalculator, step } from "@/lib/capacity/calculator";
import { consumerPace, prefetchNeeded } from "@/lib/capacity/prefetch";
import { exceeds, roundUp, tidy } from "@/lib/capacity/rounding";
import { consumersNeeded, secondsToClear } from "@/lib/capacity/scaling";
import { pace, term, time } from "@/lib/capacity/wording";
import { count, duration, percent, plural, rate as rateOf } from "@/lib/text/quantities";

interface Load {
  arrivalsPerSecond: number;
  perConsumerPerSecond: number;
  backlog: number;
  /** What was asked for, and what is left of it after the statistics lag. */
  allowedSeconds: number;
  withinSeconds: number;
  /** The queue has a single active consumer. */
  single: boolean;
}

const DEFAULT_WITHIN_SECONDS = 300;

const clearing = (load: Load, consumers: number): number | null =>
  secondsToClear({ ...load, capacityPerSecond: consumers * load.perConsumerPerSecond });

/** The outcome for a number of consumers under a load. */
function outlook(load: Load, consumers: number): string {
  if (consumers === 0) return "Nothing is consumed.";
  const { arrivalsPerSecond, backlog } = load;
  const capacity = consumers * load.perConsumerPerSecond;
  const withThese = `With ${plural(consumers, "consumer")} (${rateOf(capacity)})`;
  const seconds = clearing(load, consumers);
  if (exceeds(arrivalsPerSecond, capacity)) return `${withThese} the backlog grows by ${rateOf(arrivalsPerSecond - capacity)}.`;
  if (!exceeds(capacity, arrivalsPerSecond)) return `${withThese} nothing is spare, so a backlog never clears.`;
  if (seconds) return `${withThese} a backlog of ${count(backlog)} clears in ${duration(seconds)}.`;
  return `${withThese}, ${percent(arrivalsPerSecond / capacity)} of capacity is in use.`;
}

function need(load: Load): string {
  const goals = [
    ...(load.arrivalsPerSecond > 0 ? [`keep up with ${rateOf(load.arrivalsPerSecond)}`] : []),
    ...(load.backlog > 0 ? [`clear ${count(load.backlog)} within ${time(load.allowedSeconds)}`] : []),
  ];
  const needed = consumersNeeded(load);
  if (load.single && needed > 1) {
    const wanted = rateOf(load.arrivalsPerSecond + load.backlog / load.withinSeconds);
    return `More consumers will not help, as only one is active. To ${goals.join(" and ")} it must do ${wanted}: speed it up, or split the queue.`;
  }
  const spare = exceeds(needed * load.perConsumerPerSecond, load.arrivalsPerSecond);
  return `It takes ${plural(needed, "consumer")} to ${goals.join(" and ")}${spare ? "" : `, and over ${count(needed)} to catch up`}.`;
}

function whatIfsOf(load: Load, consumers: number): WhatIf[] {
  const under = (changed: Load, running: number): string => {
    const sentence = outlook(changed, running);
    return consumersNeeded(changed) > running ? `${sentence} ${need(changed)}` : sentence;
  };
  const takeOver = "One that stands by takes over, if there is one.";
  const lost = consumers > 0 ? [{ when: "A consumer is lost", then: load.single ? takeOver : under(load, consumers - 1) }] : [];
  if (load.arrivalsPerSecond === 0) return lost;
  const afterAnHour = {
    ...load,
    backlog: load.backlog + roundUp(load.arrivalsPerSecond * 3600),
    allowedSeconds: 3600,
    withinSeconds: 3600,
  };
  return [
    { when: "Traffic doubles", then: under({ ...load, arrivalsPerSecond: 2 * load.arrivalsPerSecond }, consumers) },
    ...lost,
    { when: "Consumers stop for an hour", then: under(afterAnHour, consumers) },
  ];
}

export const scaling = defineCalculator({
  title: "Throughput and scaling",
  question: "How many consumers keep up, and clear a backlog in time?",
  fields: ["rate", "work", "consumers", "active", "parallel", "backlog", "within", "lag", "prefetch", "rtt"],
  needs: ["work"],
  example: { rate: "60/s", work: "25ms" },
  calculate({ rate = 0, work, consumers, active, parallel = 1, prefetch, rtt = 0, lag = 0, ...given }) {
    const { backlog: counted = 0, within: allowed = DEFAULT_WITHIN_SECONDS } = given;
    if (allowed <= lag) return { problems: { within: `must be longer than the statistics lag of ${time(lag)}` } };
    const single = active === "single";
    const atWork = (many: number): number => (single ? Math.min(1, many) : many);
    const worker = { workSeconds: work, roundTripSeconds: rtt, parallel };
    const each = consumerPace(worker, prefetch);
    // The backlog has grown since it was counted, and its end will show as late.
    const unseen = counted > 0 ? Math.round(Math.max(0, rate - atWork(consumers ?? 0) * each) * lag) : 0;
    const [backlog, within] = [counted + unseen, allowed - lag];
    const load = { arrivalsPerSecond: rate, perConsumerPerSecond: each, backlog, allowedSeconds: allowed, withinSeconds: within, single };
    const needed = rate > 0 || backlog > 0 ? consumersNeeded(load) : null;
    const running = atWork(consumers ?? needed ?? 1);
    const advised = single && needed !== null && needed > 1 ? null : needed;
    const capacity = running * each;
    const heldBack = exceeds(parallel / work, each);
    const bottleneck = backlog === 0 && rate > 0 && exceeds(capacity, rate) ? "arrivals" : heldBack ? "prefetch" : "work";
    const throughput = bottleneck === "arrivals" ? rate : capacity;
    const seconds = clearing(load, running);

    const working: Step[] = [step("One consumer", `${plural(parallel, "worker")} ÷ ${time(work)}`, pace(parallel / work))];
    if (heldBack) working.push(step("Held back by prefetch to", `${prefetch} ÷ (${time(rtt)} + ${time(work)})`, pace(each)));
    if (unseen > 0) working.push(step("Backlog by now", `${count(counted)} + ${time(lag)} of growth`, count(backlog)));
    if (lag > 0 && backlog > 0) working.push(step("Time to work in", `${time(allowed)} − ${time(lag)} of lag`, time(within)));
    if (advised !== null) {
      const demand = backlog > 0 ? `(${pace(rate)} + ${count(backlog)} ÷ ${time(within)})` : pace(rate);
      working.push(
        step("Consumers needed", `${demand} ÷ ${pace(each)} = ${term((rate + backlog / within) / each)}, rounded up`, count(advised)),
      );
    }
    working.push(step("Capacity", `${plural(running, "consumer")} × ${pace(each)}`, pace(capacity)));
    if (backlog > 0) {
      working.push(
        step("Time to clear", `${count(backlog)} ÷ (${pace(capacity)} − ${pace(rate)})`, seconds === null ? "never" : duration(seconds)),
      );
    }
    working.push(step("In progress, by Little's law", `${pace(throughput)} × ${time(work)}`, term(throughput * work)));
    const limits = {
      arrivals: "consumers wait for messages",
      prefetch: `workers wait for deliveries; ${count(prefetchNeeded(worker))} would keep them busy`,
      work: "every worker is busy",
    };
    working.push(step("Bottleneck", limits[bottleneck], bottleneck));

    const sentences =
      needed === null ? [`${plural(running, "consumer")} can do ${rateOf(capacity)}.`] : [need(load), outlook(load, running)];
    if (heldBack)
      sentences.push(`A prefetch of ${count(prefetchNeeded(worker))} would raise each from ${rateOf(each)} to ${rateOf(parallel / work)}.`);
    const figures = {
      consumers: advised,
      perConsumerPerSecond: tidy(each),
      capacityPerSecond: tidy(capacity),
      netPerSecond: tidy(tidy(rate) - tidy(capacity)),
      secondsToClear: seconds === null ? null : tidy(seconds),
      inProgress: tidy(throughput * work),
      bottleneck,
    };
    return { result: { answer: sentences.join(" "), figures, working, whatIfs: needed === null ? [] : whatIfsOf(load, running) } };
  },
});
