/** Follows publishers that leave, and the queues that go without messages afterwards. */
import type { QueueState, QueueStates } from "@/lib/engine/observe/queue/state";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { queueKey } from "@/lib/signals/queue-key";
import { DAY_SECONDS, DEPLOY_SECONDS, ROLLING_DEPLOY_SECONDS, SLOWEST_LISTING_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { type Departure, type Instance, type Services, nameKey } from "./state";

const LAG_MS = STATISTICS_LAG_SECONDS * 1000;

/** A connection that consumes is left out: when it goes, its own queues show it. */
export function noteDeparture({ departures }: Services, instance: Instance, now: number): void {
  const { service, connection, title, vhost, publishing, hasConsumed } = instance;
  if (!publishing || hasConsumed || now - publishing.lastAt > SLOWEST_LISTING_SECONDS * 1000) return;
  const runSeconds = (publishing.lastAt - publishing.since) / 1000;
  // A job that publishes for less long than a rolling deploy takes is a burst.
  if (runSeconds < ROLLING_DEPLOY_SECONDS - STATISTICS_LAG_SECONDS || publishing.count < SMALLEST_BACKLOG) return;
  departures.push({
    service,
    connection,
    title,
    vhost,
    at: publishing.lastAt,
    perSecond: publishing.count / runSeconds,
    runSeconds,
    starved: null,
  });
}

/** The broker does not say where a client publishes. These are the queues whose publishes stopped at the same moment. */
function starvedRate({ activity, queue }: QueueState, { at, vhost, perSecond, runSeconds }: Departure): number {
  const samples = activity?.window.samples ?? [];
  const last = samples.at(-1);
  if (queue.vhost !== vhost || !last || last.at < at + LAG_MS) return 0;
  const stopped = samples.find(({ published }) => published === last.published) ?? last;
  const first = samples.find((sample) => sample.at >= at - runSeconds * 1000) ?? last;
  const count = stopped.published - first.published;
  if (count < SMALLEST_BACKLOG) return 0;
  const rate = (count * 1000) / (stopped.at - first.at);
  // A queue that gets a message now and then may have had its last a few gaps earlier.
  const together = stopped.at <= at + LAG_MS && stopped.at >= at - LAG_MS - 3000 / rate;
  return together && rate <= 2 * perSecond ? rate : 0;
}

/** Where several services leave together, as from a host that is drained, a queue goes to the one whose rate is most like its own. */
function findStarved(departure: Departure, all: Departure[], { queues }: QueueStates): NonNullable<Departure["starved"]> {
  const others = all.filter(({ service }) => service !== departure.service);
  return Object.values(queues).flatMap((state) => {
    const perSecond = starvedRate(state, departure);
    const misfit = (one: Departure): number => Math.abs(Math.log(one.perSecond / perSecond));
    if (perSecond === 0 || others.some((other) => starvedRate(state, other) > 0 && misfit(other) < misfit(departure))) return [];
    const { vhost, name, counters } = state.queue;
    return [{ vhost, name, perSecond, published: counters.publish ?? 0 }];
  });
}

/** A new connection of its service took over, as in a rolling deploy. A queue that went quiet just then did so by chance. */
const wasReplaced = ({ service, at }: Departure, { instances }: Services): boolean =>
  Object.values(instances).some(
    ({ service: own, publishing }) =>
      own === service && publishing && publishing.since >= at - DEPLOY_SECONDS * 1000 && publishing.lastAt > at + LAG_MS,
  );

/** Gives the departures that have just been found to starve a queue. */
export function followDepartures(services: Services, states: QueueStates, now: number): Departure[] {
  if (services.departures.length === 0 || states.blindBecause !== null) return [];
  const found: Departure[] = [];
  services.departures = services.departures.filter((departure) => {
    const awaySeconds = (now - departure.at) / 1000;
    if (awaySeconds < 3 * STATISTICS_LAG_SECONDS) return true;
    if (awaySeconds < ROLLING_DEPLOY_SECONDS && wasReplaced(departure, services)) return false;
    if (!departure.starved) {
      departure.starved = findStarved(departure, services.departures, states);
      if (departure.starved.length > 0) found.push(departure);
    }
    departure.starved = departure.starved.filter(
      (queue) => (states.queues[queueKey(queue)]?.queue.counters.publish ?? Infinity) <= queue.published,
    );
    if (departure.starved.length > 0 && awaySeconds < 2 * DAY_SECONDS) return true;
    const service = services.byName[nameKey(departure.service)];
    // A publisher that ran for half a day was no job, so its leaving teaches nothing.
    if (service && awaySeconds > WINDOW_SECONDS && departure.runSeconds < DAY_SECONDS / 2)
      service.longestRunSeconds = Math.max(service.longestRunSeconds, departure.runSeconds);
    return false;
  });
  return found;
}
