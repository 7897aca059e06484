"""Consumes `queues` with aio-pika on one connection. It exits when the broker closes its channel."""
import asyncio
import random

import aio_pika
from settings import is_broken, settings


async def handle(message):
    if is_broken():
        return await message.reject()
    async with message.process():
        await asyncio.sleep(settings["longSeconds"] if message.body == b"long" else random.expovariate(1 / settings["workSeconds"]))


async def ack_in_batches(queue):
    held = []

    async def hold(message):
        held.append(message)

    await queue.consume(hold)
    while True:
        await asyncio.sleep(settings["batchSeconds"])
        if held:
            last = held[-1]
            held.clear()
            await last.ack(multiple=True)


async def main():
    connection = await aio_pika.connect(f"{settings['url']}?name={settings['name']}")
    channel = await connection.channel()
    await channel.set_qos(prefetch_count=settings.get("prefetch", 10))
    closed = asyncio.Event()
    channel.close_callbacks.add(lambda *_: closed.set())
    for name in settings["queues"]:
        queue = await channel.get_queue(name)
        await (ack_in_batches(queue) if "batchSeconds" in settings else queue.consume(handle))
    await closed.wait()


asyncio.run(main())
