"""A coordinator and workers that share nothing but the network."""

import shutil
import signal

import grpc
import onnx
import pytest

from support.cases import floats, model_from
from support.remote import await_report, detach
from support.tools import (
    ONLY_TANH,
    only,
    results_by_op,
    verdicts_by_op,
    wait_until,
    write_adapter,
    write_chain,
    write_command,
)

# The first try of the Tanh case hangs.
HANGS_ONCE = f'if {ONLY_TANH} && mkdir "$HERE/hung"; then sleep 600; fi'


def test_blobs_larger_than_a_message_travel_both_ways(opgrid, farm):
    graph = "(float[1400, 1000] x) => (float[1400, 1000] y) { y = Add(x, w) }"
    onnx.save(model_from(graph, w=floats(1400, 1000)), opgrid.folder / "wide.onnx")
    farm.start_coordinator()
    tool = write_adapter(opgrid.folder, "if op == 'Add': print('from afar'); y = -y")
    farm.start_worker("-t", tool, until="tool@1 is ready")

    done = opgrid.submit("wide.onnx", "-t", "tool@1", "--server", farm.address, status=1)
    # The second opinion is a job that needs the first one's outputs.
    assert results_by_op(done.report)["Add"]["second_opinion"] == "confirmed"
    assert "from afar" in opgrid.run("log", "last", "wide.onnx", "--server", farm.address).stdout


def test_external_data_beyond_2_gb_reaches_the_worker(opgrid, farm):
    rows = 2**19 + 8
    model = model_from("(int64[1] i) => (float[1, 1024] y) { y = Gather(w, i) }")
    weights = model.graph.initializer.add(name="w", data_type=1, dims=[rows, 1024])
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="w.data")
    (opgrid.folder / "big.onnx").write_bytes(model.SerializeToString())
    with open(opgrid.folder / "w.data", "wb") as data:
        data.seek(rows * 4096 - 4)
        data.write(b"last")

    farm.start_coordinator()
    script = 'grep -q Conv "$1" || test "$(tail -c 4 ./*.data)" = last'
    farm.start_worker("-t", write_command(opgrid.folder, script), "--jobs", "1")
    try:
        opgrid.submit("big.onnx", "-t", "tool@1", "--server", farm.address, status=0)
    finally:
        for blobs in farm.folder.glob("*/home/*blobs"):
            shutil.rmtree(blobs)


def test_a_detached_run_waits_for_its_worker(opgrid, farm):
    farm.start_coordinator()
    run = detach(opgrid, farm)
    assert "not finished" in opgrid.run("report", run, "--server", farm.address, status=3).stderr

    farm.start_worker("-t", write_command(opgrid.folder, f"! ({ONLY_TANH})"))
    assert verdicts_by_op(await_report(opgrid, farm, run, 1)) == only("Tanh", "unsupported")


def test_a_run_without_a_worker_says_so_and_ends_incomplete(opgrid, farm):
    farm.start_coordinator("--patience", "3s")
    model = write_chain(opgrid.folder)
    done = opgrid.submit(model, "-t", "tool@1", "--server", farm.address, status=3)
    assert "no worker offers tool@1" in done.stderr


@pytest.mark.parametrize(("ending", "lease"), [(signal.SIGKILL, "1s"), (signal.SIGTERM, "1h")])
def test_another_worker_takes_over(opgrid, farm, ending, lease):
    farm.start_coordinator("--lease", lease)
    tool = write_command(opgrid.folder, HANGS_ONCE)
    first = farm.start_worker("-t", tool, "--drain", "1s", name="first")
    run = detach(opgrid, farm)
    wait_until((opgrid.folder / "hung").exists)
    first.send_signal(ending)

    farm.start_worker("-t", tool, name="second")
    assert verdicts_by_op(await_report(opgrid, farm, run, 0)) == only("Tanh", "pass")


def test_heartbeats_keep_a_case_that_outlasts_its_lease(opgrid, farm):
    farm.start_coordinator("--lease", "2s")
    script = f'if {ONLY_TANH}; then mkdir "$HERE/once" && sleep 5; fi'
    farm.start_worker("-t", write_command(opgrid.folder, script), "--jobs", "2")
    assert verdicts_by_op(await_report(opgrid, farm, detach(opgrid, farm), 0))["Tanh"] == "pass"


def test_cancelling_frees_the_worker(opgrid, farm):
    farm.start_coordinator("--lease", "2s")
    farm.start_worker("-t", write_command(opgrid.folder, HANGS_ONCE), "--jobs", "1")
    run = detach(opgrid, farm)
    wait_until((opgrid.folder / "hung").exists)
    opgrid.run("cancel", run, "--server", farm.address, status=0)

    assert await_report(opgrid, farm, run, 3)["state"] == "cancelled"
    assert await_report(opgrid, farm, detach(opgrid, farm), 0)["state"] == "finished"


def test_a_second_coordinator_cannot_share_the_port(opgrid, farm):
    farm.start_coordinator()
    redis = f"redis://127.0.0.1:{farm.redis_port}"
    shared = ("--redis", redis, "--blobs", farm.folder / "coordinator/home/blobs")
    done = opgrid.run("coordinator", "--listen", farm.address, *shared, status=3)
    assert "is it in use?" in done.stderr


def test_an_absent_coordinator_is_named(opgrid, farm):
    assert farm.address in opgrid.run("runs", "--server", farm.address, status=3).stderr


def test_standard_tools_find_health_and_reflection(farm):
    farm.start_coordinator()
    with grpc.insecure_channel(farm.address, [("grpc.enable_http_proxy", 0)]) as channel:
        # In protobuf's encoding: status = SERVING, and a request with list_services set.
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
        reflect = channel.stream_stream("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
        (services,) = reflect(iter([b"\x3a\x00"]))
    for service in (b"RunService", b"JobService", b"BlobService"):
        assert b"opgrid.v1." + service in services
