"""A Celery app on its defaults. `celery worker` runs its tasks; run as a script, it sends them."""
import random
import time

from celery import Celery
from settings import arrivals, is_broken, settings

app = Celery("celery_app", broker=settings["url"])


@app.task(name="work")
def work():
    time.sleep(random.choice(settings.get("workSeconds", [0.05])))


@app.task(name="limited", rate_limit="2/s")
def limited():
    pass


@app.task(name="call_api", bind=True)
def call_api(self):
    time.sleep(0.05)
    if is_broken() or random.random() < 0.1:
        raise self.retry()


if __name__ == "__main__":
    for _ in arrivals():
        countdown = random.uniform(*settings["countdown"]) if "countdown" in settings else None
        app.send_task(settings.get("task", "work"), countdown=countdown)
