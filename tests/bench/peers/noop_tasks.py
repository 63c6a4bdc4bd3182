"""The job that Celery and RQ are given."""

import os

from celery import Celery

app = Celery("noop_tasks", broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])
# As with a lease, a job outlives its worker. Its docs advise prefetching much for short tasks.
app.conf.update(task_acks_late=True, worker_prefetch_multiplier=64)


def nothing():
    return 0


task = app.task(nothing)
