import type { TrafficQueue } from "@/tests/support/traffic/queue";
import { seededRandom } from "@/tests/support/traffic/random";
import type { Traffic } from "@/tests/support/traffic/traffic";

/** Something that goes wrong for a while. */
interface Fault {
  says: string;
  seconds: number;
  begin(): unknown;
  end(): unknown;
}

const FIRST_MISHAP_SECONDS = 25;

async function service(queue: TrafficQueue, perSecond: number, consumers: number, behaviour = {}) {
  const worker = { prefetch: 20, workMs: (1000 * consumers * 0.65) / perSecond, ...behaviour };
  return { queue, perSecond, worker, workers: await queue.consumers(consumers, worker), api: await queue.publisher({ perSecond }) };
}

type Service = Awaited<ReturnType<typeof service>>;

/** Declares a small web shop's queues and starts their everyday traffic. */
export async function openShop(traffic: Traffic) {
  const failedPayments = await traffic.queue("payments.capture.dlq", { type: "quorum", exchange: "payments.dlx" });
  const captures = await traffic.queue("payments.capture", { type: "quorum", exchange: "payments", deadLetterTo: failedPayments });
  const webhooks = await traffic.queue("webhooks.deliver");
  const retries = await traffic.queue("webhooks.retry", { ttlSeconds: 30, deadLetterTo: webhooks });
  const reports = await traffic.queue("reports.rollup");
  await Promise.all([
    service(webhooks, 5, 2, { workMs: 150 }),
    retries.publisher({ perSecond: 1 }),
    reports.publisher({ perSecond: 2 }),
    reports.poller({ everySeconds: 20 }),
    service(await traffic.queue("audit.log", { type: "stream", arguments: { "x-max-length-bytes": 1e8 } }), 10, 1),
    traffic.queue("sms.send"),
  ]);
  return {
    failedPayments,
    orders: await service(await traffic.queue("orders.fulfil", { type: "quorum", exchange: "orders" }), 40, 2),
    payments: await service(captures, 25, 3, { rejectShare: 0.01 }),
    emails: await service(await traffic.queue("emails.send"), 15, 2),
    search: await service(await traffic.queue("search.index"), 30, 4, { workMs: 65 }),
    stock: await service(await traffic.queue("inventory.sync"), 8, 2, { workMs: 80 }),
    images: await service(await traffic.queue("images.resize"), 3, 3, { prefetch: 1 }),
  };
}

type Shop = Awaited<ReturnType<typeof openShop>>;

function faults(traffic: Traffic, { orders, payments, emails, search, stock, images, failedPayments }: Shop): Fault[] {
  const each = (app: Service, act: (worker: Service["workers"][number]) => unknown) => () => Promise.all(app.workers.map(act));
  async function catchUp(app: Service) {
    const extra = await app.queue.consumers(3 * app.workers.length, app.worker);
    while (app.queue.truth.oldestAgeSeconds > 2) await traffic.wait(1);
    await Promise.all(extra.map((worker) => worker.stop()));
  }
  return [
    {
      says: "The mail server stops answering, and the consumers of emails.send hang.",
      seconds: 100,
      begin: each(emails, (worker) => worker.hang()),
      end: () => each(emails, (worker) => worker.resume())().then(() => catchUp(emails)),
    },
    {
      says: "A sale starts, and orders more than double.",
      seconds: 180,
      begin: () => orders.api.setRate(2.3 * orders.perSecond),
      end: () => catchUp(orders).then(() => orders.api.setRate(orders.perSecond)),
    },
    {
      says: "A bad release rejects a quarter of the payments.",
      seconds: 120,
      begin: () => failedPayments.purge().then(each(payments, (worker) => worker.set({ rejectShare: 0.25 }))),
      end: each(payments, (worker) => worker.set({ rejectShare: 0.01 })),
    },
    {
      says: "One of the four indexers deadlocks.",
      seconds: 120,
      begin: () => search.workers[0]?.hang(),
      end: () => search.workers[0]?.resume(),
    },
    {
      says: "A malformed stock update is requeued again and again.",
      seconds: 100,
      begin: () => each(stock, (worker) => worker.set({ dropPoison: false }))().then(() => stock.api.poison()),
      end: each(stock, (worker) => worker.set({ dropPoison: true })),
    },
    {
      says: "The image workers crash and are not restarted.",
      seconds: 150,
      begin: each(images, (worker) => worker.stop()),
      async end() {
        images.workers = await images.queue.consumers(images.workers.length, images.worker);
        await catchUp(images);
      },
    },
  ];
}

/** Lets one thing after another go wrong and be mended, a few at a time, until the traffic is stopped. */
export function playFaults(traffic: Traffic, shop: Shop, report: (news: string) => void) {
  const random = seededRandom("demo");
  const playing = faults(traffic, shop).map(async (fault, turn) => {
    await traffic.wait(FIRST_MISHAP_SECONDS + turn ** 1.5 * 35);
    for (;;) {
      report(fault.says);
      await fault.begin();
      await traffic.wait(fault.seconds);
      await fault.end();
      await traffic.wait(random.between(300, 600));
    }
  });
  return Promise.all(playing);
}
