/** What the pages' tests look at. */
import type { Db } from "@/lib/store/db";
import { Journal } from "@/lib/store/worker/journal";
import { ClusterModel } from "@/tests/support/cluster-model";
import { policyOf } from "@/tests/support/config";
import { makeHistory } from "@/tests/support/made-history";

export const LONG_NAME = "com.example.platform.fulfilment.warehouse.integration.events.shipment-label-requested.version";
export const QUEUES = "queues: [{ match: orders, team: shop }]";
export const CONFIG = `clusters: [{ name: calm, url: "http://127.0.0.1:1" }]\n${QUEUES}`;

/** On the cluster calm: mail has recovered, billing is recovering, and orders (in two vhosts) and payments have no consumers. */
export const storeQueues = (db: Db, { faults = true } = {}) =>
  makeHistory(db, {
    policy: policyOf(CONFIG),
    minutes: 30,
    play(broker) {
      const busy = (name: string, vhost = "/") =>
        broker.declare({ name, vhost }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 });
      for (const vhost of ["/", "eu", "us"])
        for (const version of [1, 2]) broker.declare({ name: `${LONG_NAME}-${version}`, vhost }).set({ consumers: 1 });
      broker.declare({ name: "stamped" }).set({ consumers: 1 });
      busy("a.unstamped").set({ publishPerSecond: 39 });
      const [mail, billing, ...abandoned] = [busy("mail"), busy("billing"), busy("orders"), busy("orders", "eu"), busy("payments")];
      const held = broker.declare({ name: "held" });
      const script = {
        5: () => mail!.set({ consumers: 0 }),
        10: () => mail!.set({ consumers: 8 }),
        15: () => billing!.set({ consumers: 0 }),
        22: () => abandoned.forEach((queue) => queue.set({ consumers: 0 })),
        27: () => billing!.set({ consumers: 2 }),
        29: () => held.set({ publishPerSecond: 14, consumers: 2, perConsumerPerSecond: 5, prefetch: 250 }),
      };
      return (minute) => faults && script[minute]?.();
    },
  });

/** The cluster prod, whose polls are stored as the test runs it. */
export function storedCluster(db: Db) {
  const model = new ClusterModel();
  const journal = new Journal("prod", model.state);
  async function run(seconds: number) {
    for (let left = seconds; left > 0; left -= 5) {
      model.run(4);
      journal.addTick(model.tick, model.tick.cluster.at, 5);
    }
    await journal.commit(db);
  }
  return { model, run };
}
