import { setTimeout as sleep } from "node:timers/promises";
import { cancelsOnTimeout } from "@/lib/signals/broker-version";
import { podNamer } from "../clients";
import { BREAKS, type Case, ENDS, type Heard, type Stage } from "./case";
import { ATTEMPTS_FAIL, BLAMES_TRAFFIC, critical, incidents, says, within } from "./checks";
import { NEST_EVENT, celeryWorker, deadLettersTo, hasTimeoutPolicy, publisher, takesCelery } from "./parts";

const ORDER_QUEUES = ["orders.created", "orders.paid", "orders.packed", "orders.shipped", "orders.cancelled"];
const COUNTDOWN_TIMEOUT_SECONDS = 240;
const [LEAK_PER_SECOND, CHANNEL_MAX] = [3, 600];

const everyAttemptFails = (alerts: Heard[]) => ({
  "critical within 2 min that attempts are failing": says(critical(within(alerts, 120)), /attempts are failing/i),
  "says not to scale": says(alerts, /do not (scale|add)/i),
  "never blames traffic": !says(alerts, BLAMES_TRAFFIC),
  "one incident": incidents(alerts) === 1,
});

const jobIsCutOff = (by: RegExp) => (alerts: Heard[]) => ({
  "one incident": incidents(alerts) === 1,
  "the same job keeps being cut off": says(alerts, /keeps being cut off/i),
  "names what cuts it off": says(alerts, by),
  "the last message advises no restart": !says(alerts.slice(-1), /(?<!not )\brestart\b(?! (will|would|does) not)/i),
});

/** The worker stays connected and never subscribes again, so the job is cut off only once. */
const consumerIsCancelled = (alerts: Heard[]) => ({
  "one incident": incidents(alerts) === 1,
  "the last message names the timeout, and advises a restart": says(alerts.slice(-1), /consumer timeout.*Restart the worker/s),
});

async function sendLongJob(stage: Stage, queue: string) {
  await stage.at(BREAKS);
  publisher(stage, "admin-console", queue, 10, { count: 1, body: "long" });
}

export const BROKEN: Case[] = [
  {
    title: "rascal republishes, and every handler starts to fail",
    names: ["invoices.issue", "billing-worker", "billing-api"],
    async play(stage) {
      await stage.queue("invoices.issue");
      const { breaksAt } = stage;
      stage.start("rascal worker", { name: "billing-worker", queue: "invoices.issue", workSeconds: 0.05, failing: 0.02, breaksAt });
      publisher(stage, "billing-api", "invoices.issue", 3);
    },
    right: everyAttemptFails,
  },
  {
    title: "the same through a one-minute delay queue",
    names: ["crm.sync", "crm.sync.delay.1m", "crm-connector", "accounts-api"],
    async play(stage) {
      const [queue, retryQueue, { breaksAt }] = ["crm.sync", "crm.sync.delay.1m", stage];
      await stage.queue(queue);
      await stage.queue(retryQueue, { arguments: { "x-message-ttl": 60_000, ...deadLettersTo(queue) } });
      stage.start("rascal worker", { name: "crm-connector", queue, retryQueue, workSeconds: 0.05, failing: 0.02, breaksAt });
      publisher(stage, "accounts-api", queue, 3);
    },
    right: everyAttemptFails,
  },
  {
    title: "Celery's retry() goes from 10% of tasks to all",
    vhost: "geocoding",
    names: ["geocoder"],
    runsOn: takesCelery,
    async play(stage) {
      celeryWorker(stage, "geocoder", { breaksAt: stage.breaksAt });
      stage.start("celery sender", { task: "call_api", perSecond: 3 });
    },
    right: (alerts) => ({
      "retries rose, within 3 min": says(within(alerts, 180), ATTEMPTS_FAIL),
      "never blames traffic": !says(alerts, BLAMES_TRAFFIC),
      "one incident": incidents(alerts) === 1,
    }),
  },
  {
    title: "a Celery worker stops warmly for 80 s, twice",
    vhost: "thumbnails",
    names: ["thumbnailer"],
    runsOn: takesCelery,
    async play(stage) {
      let worker = celeryWorker(stage, "thumbnailer");
      stage.start("celery sender", { perSecond: 2 });
      for (const from of [BREAKS, BREAKS + 200]) {
        await stage.at(from);
        await worker.terminate();
        await stage.at(from + 80);
        worker = celeryWorker(stage, "thumbnailer");
      }
    },
    right: (alerts) => ({ "at most one warning": incidents(alerts) <= 1, "no critical": critical(alerts).length === 0 }),
  },
  {
    title: "one aio-pika process consumes five queues, and dies",
    names: [...ORDER_QUEUES, "order-service", "storefront"],
    async play(stage) {
      for (const queue of ORDER_QUEUES) await stage.queue(queue, { exchange: "orders" });
      const worker = stage.start("aio-pika worker", { name: podNamer("order-service")(), queues: ORDER_QUEUES, workSeconds: 0.05 });
      publisher(stage, "storefront", "", 1, { exchange: "orders" });
      await stage.at(BREAKS);
      await worker.end();
    },
    right: (alerts) => ({
      "one incident": incidents(alerts) === 1,
      "told within 2 min, by name": says(within(alerts, 120), "order-service"),
      "becomes critical": critical(alerts).length > 0,
    }),
  },
  {
    title: "a countdown task is held towards the consumer timeout",
    vhost: "reminders",
    names: ["reminder-worker"],
    runsOn: (version) => takesCelery(version) && hasTimeoutPolicy(version),
    async play(stage) {
      await stage.consumerTimeout("celery", COUNTDOWN_TIMEOUT_SECONDS);
      const worker = celeryWorker(stage, "reminder-worker");
      stage.start("celery sender", { perSecond: 1 });
      await stage.at(BREAKS - 1);
      stage.start("celery sender", { perSecond: 10, count: 1, countdown: [3600, 3600] });
      // Celery takes the broker's closing of its channel as an error that it cannot recover from.
      void worker.ended.then(() => stage.note("exitedAt", (Date.now() - stage.breaksAt) / 1000));
    },
    right: (alerts, { exitedAt }) => ({
      "a warning before the timeout": says(within(alerts, COUNTDOWN_TIMEOUT_SECONDS), /consumer timeout/i),
      "no critical before the worker is cut off": critical(within(alerts, Number(exitedAt))).length === 0,
      "that cause afterwards": says(
        alerts.filter(({ seconds, rule }) => seconds > BREAKS + Number(exitedAt) && rule === "no-consumers"),
        /consumer timeout/i,
      ),
      "never blames a deploy": !says(alerts, /last deploy/i),
    }),
  },
  {
    title: "an aio-pika job outlasts the consumer timeout, for ever",
    names: ["videos.transcode", "transcoder", "uploads-api"],
    runsOn: hasTimeoutPolicy,
    async play(stage) {
      const queue = "videos.transcode";
      await stage.queue(queue, { arguments: { "x-queue-type": "quorum" } });
      await stage.consumerTimeout(queue, 50);
      publisher(stage, "uploads-api", queue, 0.3);
      const settings = { name: podNamer("transcoder")(), queues: [queue], prefetch: 1, workSeconds: 1, longSeconds: 600 };
      async function restartWhenItExits() {
        while (Date.now() < stage.breaksAt + (ENDS - BREAKS) * 1000) {
          await Promise.race([stage.start("aio-pika worker", settings).ended, stage.at(ENDS)]);
          await sleep(10_000);
        }
      }
      await Promise.race([stage.at(ENDS), Promise.all([restartWhenItExits(), sendLongJob(stage, queue)])]);
    },
    right: (alerts, _, version) => (cancelsOnTimeout(version) ? consumerIsCancelled : jobIsCutOff(/consumer timeout/i))(alerts),
  },
  {
    title: "a pika job outlasts the heartbeat, for ever",
    names: ["reports.render", "report-renderer", "reports-api"],
    async play(stage) {
      const queue = "reports.render";
      await stage.queue(queue);
      publisher(stage, "reports-api", queue, 0.3);
      stage.start("pika worker", { name: "report-renderer", queue, heartbeat: 20, workSeconds: 1, longSeconds: 80 });
      await sendLongJob(stage, queue);
    },
    right: jobIsCutOff(/heartbeat/i),
  },
  {
    title: "NestJS never acks 5% of its messages",
    names: ["loyalty_queue", "loyalty-service", "checkout-api"],
    async play(stage) {
      await stage.queue("loyalty_queue");
      stage.start("nest service", { name: "loyalty-service", queue: "loyalty_queue", manualAck: true, breaksAt: stage.breaksAt });
      publisher(stage, "checkout-api", "loyalty_queue", 5, { body: NEST_EVENT });
    },
    right: (alerts) => ({
      "a warning that messages are never acked": says(alerts, /never acked|leak/i),
      "names the client": says(alerts, "loyalty-service"),
      "no critical": critical(alerts).length === 0,
      "one incident": incidents(alerts) === 1,
    }),
  },
  {
    title: "the only publisher of a steady 5/s exits",
    names: ["clicks.store", "clicks.score", "clickstream-gateway", "click-processor"],
    async play(stage) {
      const queues = ["clicks.store", "clicks.score"];
      for (const queue of queues) await stage.queue(queue, { exchange: "clicks" });
      stage.start("aio-pika worker", { name: "click-processor", queues, workSeconds: 0.02 });
      const gateway = publisher(stage, podNamer("clickstream-gateway")(), "", 5, { exchange: "clicks" });
      await stage.at(BREAKS);
      await gateway.end();
    },
    right: (alerts) => ({
      "a warning that names it": says(alerts, "clickstream-gateway"),
      "names its starved queues": ["clicks.store", "clicks.score"].every(
        (queue) => says(alerts, queue) || alerts.some(({ labels }) => labels.queue === queue),
      ),
      "no critical": critical(alerts).length === 0,
      "one incident": incidents(alerts) === 1,
    }),
  },
  {
    title: "a publisher leaks 3 channels a second up to channel_max",
    names: ["audit.events", "audit-logger", "audit-writer"],
    async play(stage) {
      await stage.queue("audit.events");
      stage.start("pika worker", { name: "audit-writer", queue: "audit.events", prefetch: 10, workSeconds: 0.02 });
      publisher(stage, "audit-logger", "audit.events", LEAK_PER_SECOND, { leaks: true, channelMax: CHANNEL_MAX, breaksAt: stage.breaksAt });
    },
    right(alerts) {
      const inTime = within(alerts, (0.9 * CHANNEL_MAX) / LEAK_PER_SECOND).filter(({ text }) => /channel/i.test(text));
      return {
        "a warning before the limit, by name": inTime[0]?.severity === "warning" && says(inTime, "audit-logger"),
        "gives the time left": inTime.some(({ timeLeft }) => timeLeft !== null),
      };
    },
  },
  {
    title: "four pika workers share a name and a host, and one hangs",
    names: ["emails.send", "mailer", "notifications-api"],
    async play(stage) {
      await stage.queue("emails.send");
      const settings = { name: "mailer", queue: "emails.send", prefetch: 5, workSeconds: 0.2 };
      const [, , hung] = [{}, {}, { breaksAt: stage.breaksAt }, {}].map((own) => stage.start("pika worker", { ...settings, ...own }));
      publisher(stage, "notifications-api", "emails.send", 4);
      await stage.at(BREAKS);
      const [, port, tag] = /port=(\d+) tag=(\S+)/.exec(hung!.output())!;
      stage.note("port", port!);
      stage.note("tag", tag!);
    },
    right: (alerts, { port, tag }) => ({
      "says which one, by its port or its tag": says(alerts, String(port)) || says(alerts, String(tag)),
      "one incident": incidents(alerts) === 1,
    }),
  },
  {
    title: "a deploy of aio-pika workers rejects everything",
    names: ["search.index", "search.index.dlq", "search-indexer", "catalog-api"],
    async play(stage) {
      await stage.queue("search.index.dlq");
      await stage.queue("search.index", { arguments: deadLettersTo("search.index.dlq") });
      publisher(stage, "catalog-api", "search.index", 3);
      function release(settings: object) {
        const pod = podNamer("search-indexer");
        return [pod(), pod()].map((name) =>
          stage.start("aio-pika worker", { name, queues: ["search.index"], workSeconds: 0.05, ...settings }),
        );
      }
      const old = release({});
      await stage.at(BREAKS);
      release({ breaksAt: stage.breaksAt + 30_000 });
      await stage.at(BREAKS + 10);
      await Promise.all(old.map((worker) => worker.end()));
    },
    right: (alerts) => ({
      "told within 2 min": within(alerts, 150).length > 0,
      "names the deploy": says(alerts, /after search-indexer.* replaced/),
      "one incident": incidents(alerts) === 1,
    }),
  },
];
