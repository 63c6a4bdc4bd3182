"""State that an earlier version stored, and state that a later one did."""

import json
import shutil
import subprocess

import pytest

from compatibility.releases import unpack
from support.farm import Farm
from support.program import BUILD
from support.redis_client import Redis
from support.rpc import Api
from support.scripted_worker import REFUSAL, ScriptedWorker
from support.tools import only, verdicts_by_op


@pytest.fixture
def stored_farm(tmp_path, release):
    """The release's shared farm, with Redis running on it."""
    farm = Farm(tmp_path / "farm")
    unpack(release / "farm.tar.xz", farm.folder)
    farm.blobs = farm.folder / "coordinator/home/blobs"
    farm.start_redis()
    yield farm
    farm.stop()


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_a_farm_with_unfinished_runs_opens_whole(opgrid, stored_farm):
    stored_farm.start_coordinator(
        "--lease", "1s", "--keep-runs", "forever", "--keep-results", "forever"
    )
    server = ("--server", stored_farm.address)
    opgrid.run("gc", *server, status=0)

    def report(run, status):
        return json.loads(opgrid.run("report", run, *server, "--json", "-", status=status).stdout)

    with Api(stored_farm.address) as api:
        sharded, halfway, finished = api.call("ListRuns").runs
        assert verdicts_by_op(report(finished.id, 1)) == only("Tanh", "unsupported")
        log = opgrid.run("log", finished.id, "chain.onnx", *server, status=0).stdout
        assert "reading the model" in log
        assert REFUSAL in log

        assert (halfway.toolchains[0].jobs, halfway.toolchains[0].done) == (4, 1)
        ScriptedWorker(api, name="new").finish(halfway.id)
        assert verdicts_by_op(report(halfway.id, 0)) == {
            "Abs": "pass",
            "Exp": "pass",
            "Floor": "pass",
        }

        ScriptedWorker(api, pool="later").finish(sharded.id)
        again = api.call("GetRun", run=sharded.id).run
        assert (again.baseline, again.regressions, again.findings) == (finished.id, 0, 2)
        assert again.toolchains[0].cached == again.toolchains[0].jobs >= 5


def test_a_snapshot_restores_as_the_manual_says(opgrid, stored_farm, tmp_path):
    restored = Farm(tmp_path / "restored")
    shutil.copytree(stored_farm.folder / "coordinator", restored.folder / "coordinator")
    port = Redis(stored_farm.redis_port).port
    save = ["-p", str(port), "--rdb", restored.folder / "appendonly.aof"]
    subprocess.run([BUILD / "env/bin/redis-cli", *save], check=True)

    try:
        restored.start_redis()
        restored.start_coordinator("--keep-runs", "forever")
        with Api(restored.address) as api:
            *_, finished = api.call("ListRuns").runs
        shown = opgrid.run("log", finished.id, "chain.onnx", "--server", restored.address, status=0)
        assert REFUSAL in shown.stdout
    finally:
        restored.stop()


@pytest.mark.parametrize("newer", ["Redis", "blobs"])
def test_a_newer_format_is_refused_untouched(opgrid, stored_farm, newer):
    redis = Redis(stored_farm.redis_port)
    if newer == "Redis":
        redis("SET", "opgrid:format", "2")
    else:
        (stored_farm.blobs / "format").write_text("2\n")
        (stored_farm.blobs / "partial").rmdir()
    before = redis.dump(), snapshot(stored_farm.blobs)

    url = f"redis://127.0.0.1:{stored_farm.redis_port}"
    flags = ("--listen", stored_farm.address, "--redis", url, "--blobs", stored_farm.blobs)
    said = opgrid.run("coordinator", *flags, status=2).stderr
    assert newer in said
    assert "in format 2, and this version reads format 1" in said
    assert (redis.dump(), snapshot(stored_farm.blobs)) == before


def test_a_running_coordinator_collects_nothing_in_a_newer_format(opgrid, stored_farm):
    stored_farm.start_coordinator("--keep-runs", "forever", "--keep-results", "forever")
    Redis(stored_farm.redis_port)("SET", "opgrid:format", "2")
    done = opgrid.run("gc", "--server", stored_farm.address, "--max-runs", "0", status=2)
    assert "in format 2" in done.stderr


def test_the_local_farm_refuses_a_newer_blob_folder(opgrid):
    (opgrid.home / "blobs").mkdir(parents=True)
    (opgrid.home / "blobs" / "format").write_text("2\n")
    before = snapshot(opgrid.home / "blobs")
    assert "in format 2" in opgrid.run("runs", status=3).stderr
    assert snapshot(opgrid.home / "blobs") == before
