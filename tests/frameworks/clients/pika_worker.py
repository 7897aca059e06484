"""Works in pika's own thread, as its tutorials do, so a long job also stops its heartbeats. It reconnects when it is cut off."""
import random
import time

import pika
from settings import is_broken, settings

parameters = pika.URLParameters(settings["url"])
parameters.client_properties = {"connection_name": settings["name"]}
parameters.heartbeat = settings.get("heartbeat")


def handle(channel, method, _properties, body):
    while is_broken():
        channel.connection.sleep(1)
    time.sleep(settings["longSeconds"] if body == b"long" else random.expovariate(1 / settings["workSeconds"]))
    channel.basic_ack(method.delivery_tag)


while True:
    try:
        channel = pika.BlockingConnection(parameters).channel()
        channel.basic_qos(prefetch_count=settings.get("prefetch", 1))
        tag = channel.basic_consume(settings["queue"], handle)
        print(f"port={channel.connection._impl._transport._sock.getsockname()[1]} tag={tag}", flush=True)
        channel.start_consuming()
    except pika.exceptions.AMQPError:
        time.sleep(2)
