"""Stores a small farm as the built program does, for test_formats.py to open in later versions.

    PYTHONPATH=tests .build/test-env/bin/python tests/e2e/storage/make_fixture.py

Run it when the format's number goes up, and keep the older fixtures.
"""

import tarfile
import tempfile
from pathlib import Path

from support.farm import Farm
from support.redis_client import Redis
from support.rpc import Api
from support.scripted_worker import ScriptedWorker, submit
from support.tools import wait_until, write_chain


def fill(api: Api, folder: Path) -> None:
    chain = write_chain(folder)
    worker = ScriptedWorker(api)
    worker.finish(submit(api, chain, suite="nightly"))

    # Halfway: one job is done, one is leased, and the rest wait.
    submit(api, write_chain(folder, "other.onnx", ("Abs", "Exp", "Floor")))
    worker.complete(wait_until(worker.lease))
    wait_until(worker.lease)

    # Sharded, and all in the cache once a worker joins its pool.
    run = submit(api, chain, suite="nightly", baseline_run="last", pool="later")
    wait_until(lambda: api.call("GetReport", run=run).report.plan.cases)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        farm = Farm(Path(scratch))
        try:
            farm.start_redis()
            coordinator = farm.start_coordinator()
            with Api(farm.address) as api:
                fill(api, farm.folder)
            coordinator.terminate()
            coordinator.wait()
            redis = Redis(farm.redis_port)
            number = redis("GET", "opgrid:format").decode()
            redis("BGREWRITEAOF")
            wait_until(lambda: b"aof_rewrite_in_progress:0" in redis("INFO", "persistence"))
        finally:
            farm.stop()
        fixture = Path(__file__).with_name(f"format-{number}.tar.xz")
        with tarfile.open(fixture, "w:xz") as archive:
            for part in ("appendonlydir", "coordinator/home/blobs"):
                archive.add(farm.folder / part, part, filter=anonymous)
    print(f"wrote {fixture.name}, {fixture.stat().st_size} bytes")


if __name__ == "__main__":
    main()
