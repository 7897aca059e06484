import { podNamer } from "../clients";
import { BREAKS, type Case } from "./case";
import { NEST_EVENT, celeryWorker, every, publisher, takesCelery } from "./parts";

export const HEALTHY: Case[] = [
  {
    title: "Celery tasks of 50 ms to 20 s",
    vhost: "documents",
    names: ["document-worker"],
    runsOn: takesCelery,
    async play(stage) {
      celeryWorker(stage, "document-worker", { workSeconds: [0.05, 0.05, 0.05, 0.05, 0.2, 0.2, 0.5, 1, 3, 20] }, 4);
      stage.start("celery sender", { perSecond: 0.8 });
    },
  },
  {
    title: "Celery countdowns, and a campaign of them",
    vhost: "marketing",
    names: ["campaign-worker"],
    runsOn: takesCelery,
    async play(stage) {
      celeryWorker(stage, "campaign-worker");
      stage.start("celery sender", { perSecond: 1, countdown: [20, 90] });
      await stage.at(BREAKS + 30);
      stage.start("celery sender", { perSecond: 20, count: 300, countdown: [60, 200] });
    },
  },
  {
    title: "a Celery rate limit, with bursts",
    vhost: "sms",
    names: ["sms-worker"],
    runsOn: takesCelery,
    async play(stage) {
      celeryWorker(stage, "sms-worker");
      stage.start("celery sender", { task: "limited", perSecond: 0.5 });
      await every(stage, 150, 60, () => stage.start("celery sender", { task: "limited", perSecond: 50, count: 60 }));
    },
  },
  {
    title: "cron bursts from a publisher that then exits",
    names: ["statements.build", "statement-cron", "statement-builder"],
    async play(stage) {
      await stage.queue("statements.build");
      stage.start("pika worker", { name: "statement-builder", queue: "statements.build", workSeconds: 0.2 });
      await every(stage, 120, 20, () => publisher(stage, podNamer("statement-cron")(), "statements.build", 50, { count: 150 }));
    },
  },
  {
    title: "rolling deploys of workers and their publisher",
    names: ["stock.reserve", "stock-worker", "warehouse-api"],
    async play(stage) {
      await stage.queue("stock.reserve");
      function release() {
        const pod = podNamer("stock-worker");
        const worker = () => stage.start("pika worker", { name: pod(), queue: "stock.reserve", prefetch: 5, workSeconds: 0.2 });
        return [worker, worker, worker, () => publisher(stage, podNamer("warehouse-api")(), "stock.reserve", 4)];
      }
      const running = release().map((start) => start());
      for (const from of [BREAKS, BREAKS + 200]) {
        for (const [index, start] of release().entries()) {
          await stage.at(from + index * 15);
          const old = running.splice(index, 1, start())[0]!;
          await stage.at(from + index * 15 + 8);
          await old.end();
        }
      }
    },
  },
  {
    title: "NestJS on its defaults, deployed with a gap of 25 s",
    names: ["profiles_queue", "profile-service", "signup-api"],
    async play(stage) {
      await stage.queue("profiles_queue");
      const release = () => stage.start("nest service", { name: podNamer("profile-service")(), queue: "profiles_queue" });
      const old = release();
      publisher(stage, "signup-api", "profiles_queue", 2, { body: NEST_EVENT });
      await stage.at(BREAKS + 60);
      await old.end();
      await stage.at(BREAKS + 85);
      release();
    },
  },
  {
    title: "NestJS requests and replies",
    names: ["pricing_queue", "pricing-service"],
    async play(stage) {
      await stage.queue("pricing_queue");
      stage.start("nest service", { name: "pricing-service", queue: "pricing_queue" });
      stage.start("nest caller", { queue: "pricing_queue", perSecond: 2 });
    },
  },
  {
    title: "a publisher that comes and goes, and acks in batches",
    names: ["ledger.import", "bank-importer", "ledger-loader"],
    async play(stage) {
      await stage.queue("ledger.import");
      stage.start("aio-pika worker", { name: "ledger-loader", queues: ["ledger.import"], prefetch: 500, batchSeconds: 20 });
      await every(stage, 170, 5, () => publisher(stage, "bank-importer", "ledger.import", 5, { count: 250 }));
    },
  },
  {
    title: "rascal republishes a steady 10%",
    names: ["webhooks.deliver", "webhook-sender", "events-api"],
    async play(stage) {
      await stage.queue("webhooks.deliver");
      stage.start("rascal worker", { name: "webhook-sender", queue: "webhooks.deliver", workSeconds: 0.1, failing: 0.1 });
      publisher(stage, "events-api", "webhooks.deliver", 3);
    },
  },
  {
    title: "rascal publishes as it works, and its traffic trebles",
    names: ["photos.scan", "photos.publish", "photo-scanner", "photo-publisher", "photos-api", "photos-backfill"],
    async play(stage) {
      for (const queue of ["photos.scan", "photos.publish"]) await stage.queue(queue);
      stage.start("rascal worker", { name: "photo-scanner", queue: "photos.scan", nextQueue: "photos.publish", workSeconds: 0.3 });
      stage.start("pika worker", { name: "photo-publisher", queue: "photos.publish", prefetch: 10, workSeconds: 0.02 });
      publisher(stage, "photos-api", "photos.scan", 2);
      await stage.at(BREAKS);
      publisher(stage, "photos-backfill", "photos.scan", 4, { count: 500 });
    },
  },
];
