"""Disks that fill up or rot, and a Redis that is out of memory."""

from support.cases import floats
from support.disks import fill
from support.npu import save_model, write_npu
from support.redis_client import ask_redis, redis_info
from support.remote import await_line, detach, start_client, start_waiting
from support.tools import only, verdicts_by_op, wait_until, write_chain, write_command


def submit(opgrid, farm, model, status):
    return opgrid.submit(
        model, "-t", "tool@1", "--server", farm.address, "--no-cache", status=status
    )


def rot(home):
    """Flips a bit in the middle of each blob."""
    blobs = list(home.glob("*blobs/??/*"))
    assert blobs
    for blob in blobs:
        data = bytearray(blob.read_bytes() or b"\0")
        data[len(data) // 2] ^= 0x40
        blob.unlink()
        blob.write_bytes(data)


def test_an_upload_to_a_full_disk_is_refused_and_leaves_nothing(opgrid, small_disk, farm):
    farm.start_coordinator("--blobs", small_disk / "blobs")
    graph = "(float[1, 1500] x) => (float[1, 1000] y) { y = MatMul(x, w) }"
    done = submit(opgrid, farm, save_model(opgrid.folder, graph, w=floats(1500, 1000)), 3)
    assert "No space left on device" in done.stderr
    assert {file.parent.name for file in small_disk.glob("blobs/*/*")} == {"farms"}


def test_a_run_waits_for_room_to_shard(opgrid, small_disk, farm):
    farm.start_coordinator("--blobs", small_disk / "blobs")
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    graph = "(float[300, 1000] x) => (float[300, 1000] y) { y = Relu(x) }"
    fill(small_disk, leaving=1 << 20)
    arguments = (save_model(opgrid.folder, graph), "-t", "tool@1")
    with start_client(opgrid, farm, "submit", *arguments) as client:
        assert "No space left on device" in await_line(client, "is held up")
        (small_disk / "ballast").unlink()
        assert client.wait(60) == 0


def test_results_wait_for_room_for_their_logs(opgrid, small_disk, farm):
    farm.start_coordinator("--blobs", small_disk / "blobs")
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        await_line(client, "starting toolchains")
        fill(small_disk)
        farm.start_worker("-t", write_command(opgrid.folder, "echo worth keeping"))
        wait_until(lambda: "has no room" in (farm.folder / "worker/log").read_text())
        assert "No space left on device" in await_line(client, "is held up")
        (small_disk / "ballast").unlink()
        assert client.wait(60) == 0
    log = opgrid.run("log", "last", "chain.onnx", "--server", farm.address, status=0)
    assert "worth keeping" in log.stdout


def test_a_worker_with_a_full_disk_takes_no_jobs(opgrid, small_disk, farm):
    farm.start_coordinator("--lease", "2s")
    (farm.folder / "worker").mkdir()
    (farm.folder / "worker/home").symlink_to(small_disk)
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    fill(small_disk)
    wait_until(lambda: "No space left on device" in (farm.folder / "worker/log").read_text())
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        await_line(client, "no worker offers tool@1")
        (small_disk / "ballast").unlink()
        assert client.wait(60) == 0


def test_an_adapter_that_finds_its_disk_full_blames_no_operator(opgrid):
    once = """
        if ops == ["Tanh"] and not os.path.exists(marker := __file__ + ".failed"):
            open(marker, "w").close()
            with case.stage("compile", OSError):
                os.write(os.open("/dev/full", os.O_WRONLY), b"model")
    """
    opgrid.submit(write_chain(opgrid.folder), "-t", write_npu(opgrid.folder, once), status=0)
    assert (opgrid.folder / "npu.py.failed").exists()


def test_a_full_redis_refuses_runs_and_holds_those_that_it_has(opgrid, farm):
    farm.start_coordinator()
    run = detach(opgrid, farm)
    ask_redis(farm.redis_port, "CONFIG SET maxmemory 1")
    assert "maxmemory" in submit(opgrid, farm, "chain.onnx", 3).stderr

    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    with start_waiting(opgrid, farm, run) as client:
        assert "maxmemory" in await_line(client, "is held up")
        ask_redis(farm.redis_port, "CONFIG SET maxmemory 0")
        assert client.wait(60) == 0


def test_a_redis_with_a_full_disk_takes_runs_again_when_there_is_room(opgrid, small_disk, farm):
    farm.redis.kill()
    farm.redis.wait()
    farm.redis = farm.start_redis("--dir", small_disk)
    farm.start_coordinator()
    farm.start_worker("-t", write_command(opgrid.folder, "true"))
    fill(small_disk)
    # More than the room that is left in the last block of its file.
    ask_redis(farm.redis_port, f"SET padding {'x' * 10_000}")
    wait_until(lambda: redis_info(farm.redis_port, "aof_last_write_status") == "err")
    assert "No space left on device" in submit(opgrid, farm, write_chain(opgrid.folder), 3).stderr

    (small_disk / "ballast").unlink()
    wait_until(lambda: redis_info(farm.redis_port, "aof_last_write_status") == "ok")
    submit(opgrid, farm, "chain.onnx", 0)


def test_damaged_blobs_give_no_verdict_and_are_mended(opgrid, farm):
    farm.start_coordinator()
    farm.start_worker("-t", write_npu(opgrid.folder), "--no-second-opinion", "--jobs", "1")
    model = write_chain(opgrid.folder)
    submit(opgrid, farm, model, 0)
    for owner in ("worker", "coordinator"):
        rot(farm.folder / owner / "home")
    assert "damaged" in opgrid.run("report", "last", "--server", farm.address).stderr
    assert verdicts_by_op(submit(opgrid, farm, model, 0).report) == only("Tanh", "pass")
