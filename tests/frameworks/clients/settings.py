"""What the drill passes to each Python client, and the timing that they share."""
import json
import os
import random
import time

settings = json.loads(os.environ["CLIENT_SETTINGS"])


def is_broken():
    return time.time() * 1000 >= settings.get("breaksAt", float("inf"))


def arrivals(sleep=time.sleep):
    """Yields at random moments, `perSecond` times a second on average, and `count` times if that is set."""
    sent = 0
    while sent != settings.get("count"):
        sleep(random.expovariate(settings["perSecond"]))
        sent += 1
        yield
