"""Records a release in releases/VERSION/, for the tests of later versions.

    OPGRID_BUILD=CHECKOUT/.build PYTHONPATH=tests \\
        .build/test-env/bin/python tests/compatibility/record.py CHECKOUT

CHECKOUT is the release's source, built. `.ci/lint` must have run here once, to install buf.
"""

import argparse
import os
import re
import shutil
import socket
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from compatibility import interface
from compatibility.releases import FOLDER
from compatibility.session import run_session
from support.farm import Farm
from support.program import BUILD, ROOT, Opgrid
from support.redis_client import Redis
from support.rpc import Api
from support.scripted_worker import ScriptedWorker, submit
from support.tools import processes_of, wait_until, write_chain


@contextmanager
def running_farm(folder):
    folder.mkdir(exist_ok=True)
    farm = Farm(folder)
    try:
        # Uncompressed, so that check_private can read what it stores.
        farm.start_redis("--rdbcompression", "no")
        yield farm
    finally:
        farm.stop()


def compact(farm):
    """Redis's log also holds all that was deleted since, such as the workers' host names."""
    redis = Redis(farm.redis_port)
    redis("BGREWRITEAOF")
    wait_until(lambda: b"aof_rewrite_in_progress:0" in redis("INFO", "persistence"))


def check_private(file):
    """Nothing of the recording machine may get into the repository."""
    for secret in (socket.gethostname(), tempfile.gettempdir(), Path.home(), ROOT, BUILD):
        found = re.search(rb"%b\b" % re.escape(os.fsencode(secret)), file.read_bytes())
        assert not found, f"{file} holds {secret}"


def pack(archive, folder, *parts):
    def anonymous(member):
        if member.isfile():
            check_private(folder / member.name)
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(archive, "w:xz") as opened:
        for part in parts:
            opened.add(folder / part, part, filter=anonymous)


def record_busy_farm(scratch, release):
    """A shared farm with runs at every stage."""
    with running_farm(scratch) as farm:
        coordinator = farm.start_coordinator()
        with Api(farm.address) as api:
            chain = write_chain(scratch)
            worker = ScriptedWorker(api)
            worker.finish(submit(api, chain, suite="nightly"))

            # Halfway: one job is done, one is leased, and the rest wait.
            submit(api, write_chain(scratch, "other.onnx", ("Abs", "Exp", "Floor")))
            worker.complete(wait_until(worker.lease))
            wait_until(worker.lease)

            # Sharded, and all in the cache once a worker joins its pool.
            run = submit(api, chain, suite="nightly", baseline_run="last", pool="later")
            wait_until(lambda: api.call("GetReport", run=run).report.plan.cases)
        coordinator.terminate()
        coordinator.wait()
        compact(farm)
    pack(release / "farm.tar.xz", scratch, "appendonlydir", "coordinator/home/blobs")


def record_session(scratch, release):
    """The files that a user's commands write, and the local farm that they leave."""
    scratch.mkdir()
    opgrid = Opgrid(scratch)
    for file in run_session(opgrid).iterdir():
        check_private(file)
        shutil.copy(file, release)

    # Then every blob that is left is one that a later version must keep.
    for file in (opgrid.home / "blobs").rglob("*"):
        os.utime(file, (0, 0))
    opgrid.run("gc", "--keep-results", "forever", status=0)
    wait_until(lambda: not processes_of(opgrid.home))
    with running_farm(opgrid.home / "farm") as farm:
        compact(farm)
    pack(release / "home.tar.xz", opgrid.home, "farm/appendonlydir", "blobs")


def record_names(scratch, release):
    with running_farm(scratch) as farm:
        opgrid = Opgrid(scratch)
        lists = {
            "commands": interface.list_commands(opgrid),
            "toolchains": interface.list_toolchains(opgrid),
            "yaml-keys": interface.list_yaml_keys(opgrid),
            "metrics": interface.list_metrics(farm),
        }
    for name, lines in lists.items():
        (release / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))


def record_api(checkout, release):
    buf = [ROOT / ".build/lint-env/bin/buf", "build", checkout / "proto"]
    subprocess.run([*buf, "--exclude-source-info", "-o", release / "api.binpb"], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout.resolve()
    if not BUILD.resolve().is_relative_to(checkout):
        parser.error(f"set $OPGRID_BUILD to the build in {checkout}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        version = Opgrid(scratch).run("--version", status=0).stdout.split()[1]
        (release := scratch / version).mkdir()
        record_api(checkout, release)
        record_names(scratch / "names", release)
        record_session(scratch / "session", release)
        record_busy_farm(scratch / "busy", release)
        shutil.copytree(release, FOLDER / version, dirs_exist_ok=True)
    print(f"wrote {FOLDER / version}")


if __name__ == "__main__":
    main()
