"""Publishes with pika. With `leaks`, once broken it opens a channel for each message and closes none."""
import pika
from settings import arrivals, is_broken, settings

parameters = pika.URLParameters(settings["url"])
parameters.client_properties = {"connection_name": settings["name"]}
parameters.channel_max = settings.get("channelMax", parameters.channel_max)
connection = pika.BlockingConnection(parameters)
channel = connection.channel()

for _ in arrivals(connection.sleep):
    if settings.get("leaks") and is_broken():
        try:
            channel = connection.channel()
        except pika.exceptions.NoFreeChannels:
            continue
    channel.basic_publish(settings.get("exchange", ""), settings["key"], settings.get("body", '{"id": 1}'))
connection.close()
