"""Requests that are too large, or that point outside the blob store."""

import hashlib
from functools import partial

import onnx
import pytest
from grpc import StatusCode

from support.cases import model_from
from support.rpc import Api, status_of
from support.tools import write_chain, write_command


@pytest.fixture
def api(farm):
    farm.start_coordinator("--max-blob-size", "2MiB", "--max-unfinished-runs", "2")
    with Api(farm.address) as api:
        yield api


def submission(digest, **changes):
    return {"models": [{"name": "a.onnx", "digest": digest}], "toolchains": ["tool@1"], **changes}


def test_each_field_is_held_to_its_size_and_form(api, tmp_path):
    digest = api.upload(write_chain(tmp_path).read_bytes())
    outside = str(tmp_path / "chain.onnx")

    def submit(**changes):
        return partial(api.call, "Submit", submission=submission(digest, **changes))

    def with_data(location, data=digest):
        files = [{"location": location, "digest": data}]
        return submit(models=[{"name": "a", "digest": digest, "external_files": files}])

    def beat(**worker):
        return partial(api.call, "Heartbeat", worker={"id": "w", **worker})

    def complete(*outcomes):
        return partial(api.call, "Complete", outcomes=outcomes)

    refusals = [
        ("not a SHA-256", partial(api.download, outside)),
        ("not a SHA-256", partial(api.download, "../format")),
        ("not a SHA-256", partial(api.call, "FindMissing", digests=[digest.upper()])),
        ("not a SHA-256", partial(api.stream, "Upload", [{"chunk": {"digest": "../x"}}])),
        ("have the digest", partial(api.stream, "Upload", [{"chunk": {"digest": digest}}])),
        ("not a SHA-256", submit(models=[{"name": "a", "digest": outside}])),
        ("not a SHA-256", submit(input_options=[{"name": "x", "onnx_message": outside}])),
        ("not a SHA-256", submit(input_options=[{"name": "x", "tensor": {"data": outside}}])),
        ("not a SHA-256", submit(baseline_report=outside)),
        ("not a SHA-256", with_data("w.data", outside)),
        ("not a SHA-256", complete({"token": "t", "result": {"verdict": 1, "log": outside}})),
        ("leaves the model's folder", with_data("a/../../w.data")),
        ("leaves the model's folder", with_data(outside)),
        ("named like code", with_data("numpy/__init__.py")),
        ("not a toolchain id", submit(toolchains=["./tool.yaml"])),
        ("not a toolchain id", submit(toolchains=["tool@1; true"])),
        ("not a toolchain id", beat(offers=[{"toolchain": "tool"}])),
        ("Submission.pool is past its limit of 256 bytes", submit(pool="p" * 257)),
        ("past the limit of 1024", submit(toolchains=[f"t@{n}" for n in range(1025)])),
        ("past the limit of 100000", submit(models=[{}] * 100_001)),
        ("Worker.host is past", beat(host="h" * 257)),
        ("worker is past its limit of 1 MiB", beat(boards=[{"reason": "r" * 2**20}])),
        ("LeaseRequest.worker is past", partial(api.call, "Lease", worker="w" * 257)),
        ("past the limit of 1024", complete(*[{"token": "t"}] * 1025)),
        ("limit of 16 MiB", complete({"result": {"verdict": 1, "message": "m" * 2**24}})),
        ("limit of 1 MiB", partial(api.stream, "Upload", [{"chunk": {"data": bytes(2**20 + 1)}}])),
        ("not negative", partial(api.call, "CollectGarbage", keep_runs={"seconds": -1})),
    ]
    refusals += [
        ("run is past", partial(api.call, name, run="r" * 257))
        for name in ("GetRun", "GetReport", "Cancel")
    ]
    for cause, call in refusals:
        code, message = status_of(call)
        assert (code, cause in message) == (StatusCode.INVALID_ARGUMENT, True), (cause, message)
    assert not api.call("ListRuns").runs
    assert not api.call("ListWorkers").workers

    too_large = partial(api.call, "GetRun", run="r" * (64 << 20))
    assert status_of(too_large)[0] == StatusCode.RESOURCE_EXHAUSTED


def test_a_run_id_or_a_lease_leads_to_no_other_key(api, tmp_path):
    digest = api.upload(write_chain(tmp_path).read_bytes())
    run = api.call("Submit", submission=submission(digest)).run
    for name in (f"{run}:driver", "*", ""):
        assert status_of(partial(api.call, "GetRun", run=name))[0] == StatusCode.NOT_FOUND
    tokens = ["", "../runs/0-0/a", "a/0-0/a", "a/" + "9" * 30 + "-0/a"]
    assert api.call("Complete", outcomes=[{"token": t} for t in tokens]).lost_tokens == tokens


def test_a_blob_past_the_limit_leaves_nothing(api, farm):
    fits = bytes(2 << 20)
    assert api.download(api.upload(fits)) == fits
    assert "limit of 2 MiB" in status_of(partial(api.upload, fits + b"!"))[1]
    stored = [
        file.name
        for file in farm.folder.glob("coordinator/home/blobs/*/*")
        if file.parent.name != "farms"
    ]
    assert stored == [hashlib.sha256(fits).hexdigest()]


def test_unfinished_runs_are_bounded(api, farm, opgrid):
    wanted = submission(api.upload(write_chain(opgrid.folder).read_bytes()))
    runs = [api.call("Submit", submission=wanted, request_id=name).run for name in "ab"]
    assert "2 unfinished runs" in status_of(partial(api.call, "Submit", submission=wanted))[1]
    assert api.call("Submit", submission=wanted, request_id="b").run == runs[1]
    opgrid.run("cancel", runs[0], "--server", farm.address, status=0)
    api.call("Submit", submission=wanted)


@pytest.mark.parametrize("place", ["initializer", "constant"])
def test_a_model_cannot_read_a_file_of_the_farms(api, farm, tmp_path, place):
    """The client would refuse such a model, so it is sent without one."""
    (tmp_path / "private").write_bytes(b"sixteen secrets!")
    weights = onnx.TensorProto(name="w", data_type=1, dims=[4], data_location="EXTERNAL")
    weights.external_data.add(key="location", value=str(tmp_path / "private"))
    model = model_from("(float[4] x) => (float[4] y) { y = Add(x, w) }")
    if place == "initializer":
        model.graph.initializer.append(weights)
    else:
        model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["w"], value=weights))
    farm.start_worker("-t", write_command(tmp_path, "true"))

    run = api.call("Submit", submission=submission(api.upload(model.SerializeToString()))).run
    api.call("GetRun", run=run, wait={"seconds": 30})
    (refused,) = api.call("GetReport", run=run).report.plan.models
    assert "leaves the model's folder" in refused.unusable
    assert not refused.trial
