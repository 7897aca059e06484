// Calls a NestJS microservice and waits for each reply, which comes by direct reply-to.
import "reflect-metadata";
import { setTimeout as sleep } from "node:timers/promises";
import { ClientProxyFactory, Transport } from "@nestjs/microservices";

const { url, queue, perSecond } = JSON.parse(process.env.CLIENT_SETTINGS);
const client = ClientProxyFactory.create({ transport: Transport.RMQ, options: { urls: [url], queue } });

for (;;) {
  await sleep((-Math.log(1 - Math.random()) / perSecond) * 1000);
  client.send("work", { id: 1 }).subscribe({ error: console.error });
}
