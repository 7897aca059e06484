import { expect } from "vitest";
import { summarise, timeline } from "./timeline";

const HOUR = 3600;
const DAY = 24 * HOUR;

/** Busiest at 14:00, a fifth of that at 02:00. */
const daylight = (seconds) => 0.6 - 0.4 * Math.cos((2 * Math.PI * (seconds - 2 * HOUR)) / DAY);
const between = (seconds, fromHour, toHour) => seconds % DAY >= fromHour * HOUR && seconds % DAY < toHour * HOUR;

/**
 * Healthy queues of every habit. Each gives what to do at each poll, and `cycle`: how long until it has recurred.
 * `fault` is put in on day six, and must be caught with `cause` within `within` seconds.
 */
const HABITS = {
  "web-orders"({ broker }, queue = broker.declare({ name: "web-orders", deadLetterTo: "web-orders.dead" })) {
    const dead = broker.declare({ name: "web-orders.dead" });
    return {
      cycle: 0,
      at(seconds) {
        const deploying = between(seconds, 11, 11 + 45 / HOUR);
        queue.set({
          publishPerSecond: 60 * daylight(seconds),
          consumers: deploying ? 0 : 4,
          perConsumerPerSecond: 20,
          prefetch: 20,
          rejectShare: 0.01,
        });
        if (seconds === 3 * DAY) dead.purge();
      },
      fault: { cause: "consumer-hung", within: 90, at: () => queue.set({ hung: 1, perConsumerPerSecond: 30 }) },
    };
  },

  "one-at-a-time"({ broker }, queue = broker.declare({ name: "one-at-a-time" })) {
    queue.set({ publishPerSecond: 1.7, consumers: 1, perConsumerPerSecond: 2, prefetch: 1 });
    return { cycle: 0, fault: { cause: "consumers-left", within: 120, at: () => queue.set({ consumers: 0 }) } };
  },

  "hour-long-jobs"({ broker }, queue = broker.declare({ name: "hour-long-jobs" })) {
    queue.set({ publishPerSecond: 1.5 / HOUR, consumers: 3, perConsumerPerSecond: 1 / HOUR, prefetch: 1 });
    return { cycle: 6 * HOUR, fault: { cause: /consumers?-hung/, within: 8 * HOUR, at: () => queue.set({ hung: 3 }) } };
  },

  "nightly-batch"({ broker, random }, queue = broker.declare({ name: "nightly-batch" })) {
    queue.set({ consumers: 2, perConsumerPerSecond: 10 });
    const sizes = Array.from({ length: 8 }, () => random.between(0.7, 1.3));
    return {
      cycle: 3 * DAY,
      at: (seconds) => queue.set({ publishPerSecond: between(seconds, 2, 2.25) ? 100 * sizes[Math.floor(seconds / DAY)] : 1 }),
      fault: { cause: "traffic-rose", within: 480, at: () => queue.set({ publishPerSecond: 30 }) },
    };
  },

  "hourly-dump"({ broker }, queue = broker.declare({ name: "hourly-dump" })) {
    queue.set({ consumers: 1, perConsumerPerSecond: 5 });
    return { cycle: HOUR, at: (seconds) => seconds % HOUR === 600 && queue.publish(6000) };
  },

  "lunch-rush"({ broker }, queue = broker.declare({ name: "lunch-rush" })) {
    queue.set({ consumers: 2, perConsumerPerSecond: 10 });
    return {
      cycle: 3 * DAY,
      at: (seconds) => queue.set({ publishPerSecond: between(seconds, 12, 13) ? 24 : 12 }),
      fault: { cause: "consumers-hung", within: 90, at: () => queue.set({ hung: 2 }) },
    };
  },

  "night-worker"({ broker }, queue = broker.declare({ name: "night-worker" })) {
    queue.set({ publishPerSecond: 0.5, perConsumerPerSecond: 50 });
    return {
      cycle: DAY + 4 * HOUR,
      at(seconds) {
        if (seconds % DAY === 3 * HOUR) queue.set({ consumers: 1 });
        else if (queue.depth === 0) queue.set({ consumers: 0 });
      },
    };
  },

  "scaled-to-zero"({ broker, random }, queue = broker.declare({ name: "scaled-to-zero" })) {
    let [busyUntil, wakeAt, next] = [0, 0, 600];
    let broken = false;
    return {
      cycle: 0,
      at(seconds) {
        if (seconds >= next) {
          wakeAt = seconds + random.between(40, 150);
          busyUntil = seconds + random.between(60, 900);
          next = busyUntil + random.between(600, 3000);
        }
        const awake = !broken && seconds >= wakeAt && seconds < busyUntil + 300;
        queue.set({ publishPerSecond: seconds < busyUntil ? 3 : 0, consumers: awake ? 2 : 0, perConsumerPerSecond: 4 });
      },
      fault: { cause: "never-woke", within: 2 * HOUR, at: () => (broken ||= queue.load.consumers === 0) },
    };
  },

  "cron-poller"({ broker }, queue = broker.declare({ name: "cron-poller" })) {
    queue.set({ publishPerSecond: 2, pollEverySeconds: 240 });
    return { cycle: 600, fault: { cause: "never-woke", within: 1200, at: () => queue.set({ pollEverySeconds: 0 }) } };
  },

  reminders({ broker }, queue = broker.declare({ name: "reminders" })) {
    const delay = broker.declare({ name: "reminders.wait", deadLetterTo: "reminders", settings: { ttlSeconds: 600 } });
    queue.set({ consumers: 2, perConsumerPerSecond: 30 });
    return {
      cycle: 0,
      at: (seconds) => delay.set({ publishPerSecond: between(seconds, 9, 10) ? 30 : 3 }),
      fault: { cause: "poison-message", within: 90, at: () => queue.set({ requeuePerSecond: 20 }) },
    };
  },

  "submit-order"({ broker }, queue = broker.declare({ name: "submit-order" })) {
    broker.declare({ name: "submit-order_error" });
    queue.set({ consumers: 2, perConsumerPerSecond: 20, errorShare: 0.02, errorQueue: "submit-order_error" });
    return {
      cycle: 0,
      at: (seconds) => queue.set({ publishPerSecond: 10 * daylight(seconds) }),
      fault: { cause: "rejects-rose", within: 90, at: () => queue.set({ errorShare: 0.3 }) },
    };
  },

  "two-a-minute"({ broker }, queue = broker.declare({ name: "two-a-minute" })) {
    queue.set({ publishPerSecond: 2 / 60, consumers: 1, perConsumerPerSecond: 5 });
    return { cycle: 0, fault: { cause: "consumers-hung", within: 300, at: () => queue.set({ hung: 1 }) } };
  },

  "price-ticks"({ broker }, queue = broker.declare({ name: "price-ticks", settings: { ttlSeconds: 20 } })) {
    queue.set({ publishPerSecond: 20, consumers: 1, perConsumerPerSecond: 40 });
    return { cycle: 0, fault: { cause: /ttl-expiry|consumers-slowed/, within: 90, at: () => queue.set({ perConsumerPerSecond: 8 }) } };
  },

  "audit-log"({ broker }) {
    broker.declare({ name: "audit-log", type: "stream" }).set({ publishPerSecond: 50, consumers: 1 });
    return { cycle: 0 };
  },

  replies({ broker }) {
    let reply;
    return {
      cycle: 0,
      at(seconds) {
        if (seconds % 1200 !== 0) return;
        if (reply) broker.delete(reply);
        reply = broker.declare({ name: `amq.gen-${seconds}`, settings: { exclusive: true } }).set({ publishPerSecond: 1 });
      },
    };
  },

  leftovers({ broker }) {
    broker.declare({ name: "old-import" }).publish(4200);
    broker.declare({ name: "billing.dlq" }).publish(90_000);
    broker.declare({ name: "unused" });
    broker.advance(10);
    return { cycle: 0 };
  },
};

const FAULTS_AT = 5 * DAY + 15 * HOUR;

export function liveAWeek(seed, pollSeconds) {
  const watch = timeline({ seed, pollSeconds });
  watch.keepViews = false;
  const habits = Object.entries(HABITS).map(([name, live]) => ({ name, ...live(watch) }));
  const began = watch.seconds;
  watch.run(7 * DAY, (now) => {
    for (const { at, fault } of habits) {
      at?.(now - began);
      if (now >= FAULTS_AT) fault?.at();
    }
  });
  return { watch, habits };
}

/** Gives the number of faults that were caught. */
export function expectQuietWeek({ watch, habits }, pollSeconds) {
  const cycleOf = (queue) => habits.find(({ name }) => name === queue)?.cycle ?? 0;
  const faulty = habits.filter(({ fault }) => fault);
  const isFault = ({ queue, seconds }) => seconds >= FAULTS_AT && faulty.some(({ name }) => name === queue);
  expect(
    watch.pages.filter((page) => !isFault(page) && page.seconds > cycleOf(page.queue)),
    "false pages",
  ).toEqual([]);
  // Until it is known why, work that waits for half an hour looks just like an outage.
  const isFirstWait = ({ queue, seconds }) => ["night-worker", "hour-long-jobs"].includes(queue) && seconds <= cycleOf(queue);
  const critical = watch.events.map(summarise).filter((event) => event.severity === "critical" && !isFault(event) && !isFirstWait(event));
  expect(critical, "false critical pages").toEqual([]);
  for (const { name, fault } of faulty) {
    const pages = watch.pages.filter((page) => page.queue === name && isFault(page));
    expect(pages, name).toMatchObject([{ cause: expect.stringMatching(fault.cause) }]);
    expect(pages[0].seconds - FAULTS_AT, name).toBeLessThanOrEqual(fault.within + 3 * pollSeconds);
  }
  return faulty.length;
}
