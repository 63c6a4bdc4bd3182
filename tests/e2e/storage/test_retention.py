"""What garbage collection removes, and above all what it does not."""

import os
import re
import time

import pytest

from support.redis_client import Redis
from support.rpc import Api
from support.scripted_worker import FINGERPRINT, REFUSAL, ScriptedWorker, submit
from support.tools import results_by_op, wait_until, write_adapter, write_chain, write_command

DAY = 86_400
EVERYTHING = ("--max-runs", "0", "--keep-results", "0")


def make_old(folder):
    """As if nothing in it had been used for two days."""
    then = time.time() - 2 * DAY
    for file in folder.rglob("*"):
        os.utime(file, (then, then))


def blobs_in(folder):
    return {file.name for file in folder.glob("??/*")}


def gc(opgrid, *flags):
    """Returns the runs, cached results and files that went, or would."""
    printed = opgrid.run("gc", *flags, status=0).stdout
    return tuple(map(int, re.search(r"emoved? +(\d+) +(\d+) +(\d+)", printed).groups()))


def run_ids(api):
    return [run.id for run in api.call("ListRuns").runs]


@pytest.fixture
def api(farm):
    farm.start_coordinator()
    farm.blobs = farm.folder / "coordinator/home/blobs"
    farm.server = ("--server", farm.address)
    with Api(farm.address) as api:
        yield api


def finished_run(api, model, **fields):
    run = submit(api, model, **fields)
    ScriptedWorker(api).finish(run)
    return run


def test_a_kept_run_keeps_all_that_it_leads_to(opgrid):
    """With outputs, logs, a second opinion and derived trials, as a real mismatch has."""
    tool = write_adapter(opgrid.folder, "if 'Tanh' in op: print('rounding oddly'); y = -y")
    arguments = (write_chain(opgrid.folder), "-t", tool)
    first = opgrid.submit(*arguments, status=1).report
    folder = opgrid.home / "blobs"
    with_references = {file.name: file.read_bytes() for file in folder.glob("??/*")}
    make_old(folder)
    assert gc(opgrid)[:2] == (0, 0)

    kept = blobs_in(folder)
    for digest in kept:
        for named in re.findall(rb"@([0-9a-f]{64})", with_references[digest]):
            assert named.decode() in kept or named.decode() not in with_references
    assert "rounding oddly" in opgrid.run("log", first["run"], "chain.onnx", status=0).stdout

    # The cache alone is enough for the next night.
    assert gc(opgrid, "--max-runs", "0")[:2] == (1, 0)
    again = opgrid.submit(*arguments, status=1).report
    assert all(result["cached"] for result in results_by_op(again).values())
    assert "rounding oddly" in opgrid.run("log", "last", "chain.onnx", status=0).stdout

    make_old(folder)
    gc(opgrid, *EVERYTHING)
    assert not blobs_in(folder)
    assert not [*folder.glob("derived/*"), *folder.glob("sharded/*")]


def test_a_dry_run_counts_what_goes_and_changes_nothing(opgrid, farm, api):
    finished_run(api, write_chain(opgrid.folder))
    (farm.blobs / "partial" / "left").write_text("by a killed upload")
    (farm.blobs / "notes.txt").write_text("not ours")
    make_old(farm.blobs)
    (farm.blobs / "partial" / "growing").write_text("a live upload")
    fresh = api.upload(b"a model whose submission is on its way")
    redis = Redis(farm.redis_port)
    before = blobs_in(farm.blobs)

    counted = gc(opgrid, *farm.server, *EVERYTHING, "--dry-run")
    # The fresh blob stays, while the partial upload and the record of the sharding go.
    assert counted == (1, 5, len(before) + 1)
    assert (blobs_in(farm.blobs), len(run_ids(api))) == (before, 1)
    assert gc(opgrid, *farm.server, *EVERYTHING) == counted
    assert blobs_in(farm.blobs) == {fresh}
    assert [file.name for file in farm.blobs.glob("partial/*")] == ["growing"]
    assert (farm.blobs / "notes.txt").exists()
    assert not [key for key in redis.dump() if re.match("opgrid:(run|cache|uses|queue)", key)]


def test_asking_for_an_old_blob_keeps_it_for_the_submission(opgrid, farm, api):
    digest = api.upload(b"a model from long ago")
    make_old(farm.blobs)
    assert not api.call("FindMissing", digests=[digest]).digests
    assert "Too recent to go: 1 file" in opgrid.run("gc", *farm.server, status=0).stdout


def test_a_live_run_loses_nothing(opgrid, farm, api):
    chain = write_chain(opgrid.folder)
    finished_run(api, chain)
    # It takes its first model's results from the cache, and waits for the other's.
    sources = [
        {"name": model.name, "digest": api.upload(model.read_bytes())}
        for model in (chain, write_chain(opgrid.folder, "other.onnx", ("Abs", "Exp")))
    ]
    live = submit(api, chain, models=sources)
    worker = ScriptedWorker(api)
    job = wait_until(worker.lease)
    make_old(farm.blobs)

    assert gc(opgrid, *farm.server, *EVERYTHING)[:2] == (1, 5)
    worker.complete(job)
    worker.finish(live)
    ended = api.call("GetRun", run=live).run
    assert (ended.findings, ended.errors, ended.toolchains[0].cached) == (2, 0, 5)
    assert "reading the model" in opgrid.run("log", live, "chain.onnx", *farm.server).stdout


def test_a_suite_keeps_its_last_run_and_that_runs_baseline(opgrid, farm, api):
    chain = write_chain(opgrid.folder)
    nights = [finished_run(api, chain, suite="nightly", baseline_run="last") for _ in range(3)]
    finished_run(api, chain)
    cancelled = submit(api, chain, suite="nightly", pool="empty")
    opgrid.run("cancel", cancelled, *farm.server, status=0)
    make_old(farm.blobs)

    gc(opgrid, *farm.server, *EVERYTHING, "--keep-runs", "0")
    assert run_ids(api) == [nights[2], nights[1]]
    for night in nights[1:]:
        assert REFUSAL in opgrid.run("log", night, "chain.onnx", *farm.server, status=0).stdout
    following = finished_run(api, chain, suite="nightly", baseline_run="last")
    assert api.call("GetRun", run=following).run.baseline == nights[2]


def test_a_cached_result_ages_from_its_last_use(opgrid, farm, api):
    nightly = write_chain(opgrid.folder)
    finished_run(api, nightly)
    finished_run(api, write_chain(opgrid.folder, "once.onnx", ("Abs", "Exp")))
    redis, uses = Redis(farm.redis_port), f"opgrid:uses:{FINGERPRINT}"
    for trial in redis("ZRANGE", uses, 0, -1):
        redis("ZINCRBY", uses, -31 * DAY * 1000, trial)

    finished_run(api, nightly)
    assert gc(opgrid, *farm.server) == (0, 3, 0)
    progress = api.call("GetRun", run=finished_run(api, nightly)).run.toolchains[0]
    assert progress.cached == progress.jobs == 5


def test_a_queue_forgets_the_workers_that_have_left(opgrid, farm, api):
    submit(api, write_chain(opgrid.folder))
    gone, busy = ScriptedWorker(api, name="gone"), ScriptedWorker(api, name="busy")
    gone.complete(wait_until(gone.lease))
    gone.beat(leaving=True)
    wait_until(busy.lease)
    redis = Redis(farm.redis_port)
    redis("XGROUP", "CREATE", "opgrid:queue:abc", "workers", 0, "MKSTREAM")

    gc(opgrid, *farm.server)
    (stream,) = redis("SCAN", 0, "COUNT", 1000, "TYPE", "stream")[1]
    assert [each[1] for each in redis("XINFO", "CONSUMERS", stream, "workers")] == [b"busy"]


def test_a_full_redis_can_be_collected(opgrid, farm, api):
    finished_run(api, write_chain(opgrid.folder))
    Redis(farm.redis_port)("CONFIG", "SET", "maxmemory", 1)
    assert gc(opgrid, *farm.server, *EVERYTHING)[:2] == (1, 5)


def test_a_folder_that_serves_another_redis_is_not_swept(opgrid, farm):
    """The local farm and a coordinator have the same default folder."""
    opgrid.submit(write_chain(opgrid.folder), "-t", write_command(opgrid.folder, "true"), status=0)
    folder = opgrid.home / "blobs"
    (local_farms_mark,) = folder.glob("farms/*")
    make_old(folder)
    before = blobs_in(folder)
    farm.start_coordinator("--blobs", folder)

    done = opgrid.run("gc", "--server", farm.address, status=3)
    assert f"delete {local_farms_mark}" in done.stderr
    assert blobs_in(folder) == before
    local_farms_mark.unlink()
    gc(opgrid, "--server", farm.address)
    assert not blobs_in(folder)


def test_a_coordinator_collects_by_itself(opgrid, farm):
    farm.start_coordinator("--max-runs", "1", "--gc-every", "200ms")
    with Api(farm.address) as api:
        runs = [finished_run(api, write_chain(opgrid.folder)) for _ in range(3)]
        wait_until(lambda: run_ids(api) == runs[-1:])


def test_the_local_farm_collects_during_a_submit_and_not_for_a_look(opgrid):
    arguments = (write_chain(opgrid.folder), "-t")
    old = opgrid.submit(*arguments, write_command(opgrid.folder, "true"), status=0).report["run"]
    make_old(opgrid.home / "blobs")
    opgrid.environment["OPGRID_KEEP_RUNS"] = "0"
    assert gc(opgrid, "--dry-run")[0] == 1
    assert old in opgrid.run("runs", status=0).stdout

    until_collected = (
        'until grep -q "removed 1 run" "$OPGRID_HOME/farm/farm.log"; do sleep 0.1; done'
    )
    opgrid.submit(*arguments, write_command(opgrid.folder, until_collected), status=0)
    assert old not in opgrid.run("runs", status=0).stdout


def test_a_worker_trims_its_own_cache_and_no_farms_folder(opgrid, farm, api):
    home = farm.folder / "worker" / "home"
    for folder in ("blobs", "worker-blobs"):
        (home / folder / "aa").mkdir(parents=True)
        (home / folder / "aa" / ("a" * 64)).write_bytes(bytes(4096))
    make_old(home)
    farm.start_worker("-t", write_command(opgrid.folder, "true"), "--cache-size", "1KiB")
    wait_until(lambda: "a" * 64 not in blobs_in(home / "worker-blobs"))
    assert blobs_in(home / "blobs") == {"a" * 64}
