// A NestJS microservice. With `manualAck` it acks for itself, and once broken its handler throws before the ack for one message in 20.
import "reflect-metadata";
import { Controller, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { Ctx, MessagePattern, Transport } from "@nestjs/microservices";

const { url, name, queue, manualAck, breaksAt = Infinity } = JSON.parse(process.env.CLIENT_SETTINGS);

class Handlers {
  handle(context) {
    if (Date.now() >= breaksAt && Math.random() < 0.05) throw new Error("The payload has no customer");
    if (manualAck) context.getChannelRef().ack(context.getMessage());
    return "done";
  }
}

// Node.js runs no decorator syntax, so each decorator is called as a function.
Ctx()(Handlers.prototype, "handle", 0);
MessagePattern("work")(Handlers.prototype, "handle", Object.getOwnPropertyDescriptor(Handlers.prototype, "handle"));
Controller()(Handlers);
function App() {}
Module({ controllers: [Handlers] })(App);

const socketOptions = { connectionOptions: { clientProperties: { connection_name: name } } };
const options = { urls: [url], queue, socketOptions, ...(manualAck && { noAck: false }) };
const service = await NestFactory.createMicroservice(App, { transport: Transport.RMQ, options, logger: false });
await service.listen();
