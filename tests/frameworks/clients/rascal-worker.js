// A rascal subscriber on its defaults. It fails `failing` of its messages, and all of them once it is broken.
import { setTimeout as sleep } from "node:timers/promises";
import rascal from "rascal";

const { url, name, queue, retryQueue, nextQueue, failing = 0, workSeconds, breaksAt = Infinity } = JSON.parse(process.env.CLIENT_SETTINGS);
const target = retryQueue ?? nextQueue;

const broker = await rascal.BrokerAsPromised.create(
  rascal.withDefaultConfig({
    vhosts: {
      "/": {
        connection: { url, socketOptions: { clientProperties: { connection_name: name } } },
        queues: Object.fromEntries([queue, target].filter(Boolean).map((each) => [each, { assert: false }])),
        publications: target ? { onward: { queue: target } } : {},
        subscriptions: { work: { queue, contentType: "application/json" } },
      },
    },
  }),
);
broker.on("error", console.error);

const retry = retryQueue ? { strategy: "forward", publication: "onward", xDeathFix: true } : { strategy: "republish", defer: 1000 };
const subscription = await broker.subscribe("work");
subscription.on("error", console.error).on("message", async (_message, content, ackOrNack) => {
  await sleep(workSeconds * 1000);
  if (Date.now() >= breaksAt || Math.random() < failing)
    return ackOrNack(new Error("The database refused"), [{ ...retry, attempts: 10 }, { strategy: "nack" }]);
  if (nextQueue) await broker.publish("onward", content);
  ackOrNack();
});
