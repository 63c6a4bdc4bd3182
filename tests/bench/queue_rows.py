"""Jobs that do nothing. Every Redis keeps an AOF, and every queue is full before work begins."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import redis
import rq
import scale
from measuring import CORES, print_row

from support.farm import Farm
from support.program import Opgrid
from support.redis_client import Redis
from support.tools import wait_until, write_recipe

PEERS = Path(__file__).with_name("peers")
PROGRAMS = Path(sys.executable).parent
PEER_JOBS, OUR_JOBS = 4000, 40_000


@contextlib.contextmanager
def new_farm(settings):
    farm = Farm(settings.folder())
    try:
        yield farm
    finally:
        farm.stop()


def rate(count_done, jobs):
    """Jobs a second from the tenth part on, which leaves start-up out."""

    def reach(count):
        done = wait_until(lambda: (now := count_done()) >= count and now, 600)
        return done, time.perf_counter()

    (first, start), (last, end) = reach(jobs // 10), reach(jobs)
    return (last - first) / (end - start)


def run_peer(settings, fill, commands, count_done):
    with new_farm(settings) as farm:
        farm.start_redis()
        Redis(farm.redis_port)
        url = f"redis://127.0.0.1:{farm.redis_port}"
        environment = {**os.environ, "REDIS_URL": url, "PYTHONPATH": PEERS, "C_FORCE_ROOT": "1"}
        quiet = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([sys.executable, "-c", fill], check=True, **quiet)
        farm.processes += [subprocess.Popen(command, **quiet) for command in commands]
        connection = redis.from_url(url)
        return rate(lambda: count_done(connection), PEER_JOBS)


def celery_rate(settings):
    fill = f"import noop_tasks\nfor _ in range({PEER_JOBS}): noop_tasks.task.delay()"
    worker = [PROGRAMS / "celery", "-A", "noop_tasks", "worker", "--concurrency", str(CORES)]
    worker += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    # Each result is a key, and there are only a few others.
    return run_peer(settings, fill, [worker], lambda connection: connection.dbsize())


def rq_rate(settings):
    fill = (
        "import os, redis, rq, noop_tasks\n"
        "queue = rq.Queue(connection=redis.from_url(os.environ['REDIS_URL']))\n"
        f"queue.enqueue_many([queue.prepare_data(noop_tasks.nothing)] * {PEER_JOBS})"
    )
    # Its default worker forks for every job.
    worker = ["sh", "-c", f'exec "{PROGRAMS}/rq" worker -q -w rq.SimpleWorker --url "$REDIS_URL"']
    finished = rq.registry.FinishedJobRegistry.key_template.format("default")
    return run_peer(settings, fill, [worker] * CORES, lambda connection: connection.zcard(finished))


def protocol_rate(settings):
    with new_farm(settings) as farm:
        return scale.measure(farm, OUR_JOBS, CORES, toolchains=1).jobs_per_second


def adapter_rate(settings):
    with new_farm(settings) as farm:
        farm.start_redis()
        farm.start_coordinator()
        adapter = [sys.executable, str(PEERS / "noop_adapter.py")]
        farm.start_worker("-t", write_recipe(farm.folder, adapter=adapter), "--no-second-opinion")
        scale.write_model(farm.folder / "chain.onnx", OUR_JOBS // 2 - 1)
        submit = ("submit", "chain.onnx", "-t", "tool@1", "--server", farm.address, "--detach")
        Opgrid(farm.folder).run(*submit, status=0)
        ask = Redis(farm.redis_port)
        return rate(
            lambda: int(ask("HGET", "opgrid:counters", "jobs|tool@1|pass") or 0), OUR_JOBS // 2
        )


def no_op_jobs(settings):
    measures = (protocol_rate, adapter_rate, celery_rate, rq_rate)
    runs = [[measure(settings) for measure in measures] for _ in range(settings.runs)]
    for ours, work in enumerate(("No-op jobs, simulated workers", "No-op jobs, a real worker")):
        for theirs, peer in ((2, "Celery"), (3, "RQ")):
            pairs = [(run[ours], run[theirs]) for run in runs]
            print_row(work, peer, pairs, "/s", ours_over_theirs=True)
