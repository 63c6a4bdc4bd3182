"""The local farm that a release left after two nights of a suite and a fix."""

import json

import numpy as np
import onnx
import pytest

from compatibility.releases import unpack
from compatibility.session import SUITE, load, verdicts, write_user_files
from support.farm import Farm
from support.rpc import Api

RECIPE = "api-1.yaml:chip+fast"


@pytest.fixture
def upgraded(opgrid, release):
    """Today's program on that home, after it has collected garbage there."""
    unpack(release / "home.tar.xz", opgrid.home)
    write_user_files(opgrid.folder)
    opgrid.environment |= {"OPGRID_KEEP_RUNS": "forever", "OPGRID_KEEP_RESULTS": "forever"}
    opgrid.blobs_before = list_blobs(opgrid)
    opgrid.run("gc", status=0)
    return opgrid


def list_blobs(opgrid):
    return {path.name for path in opgrid.home.glob("blobs/??/*")}


def keep_known(new, old):
    """`new` without the fields that were added since `old`."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: keep_known(new[key], old[key]) for key in old.keys() & new.keys()}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(keep_known, new, old))
    return new


def test_no_blob_that_a_run_or_a_result_needs_is_collected(upgraded):
    assert upgraded.blobs_before
    assert upgraded.blobs_before <= list_blobs(upgraded)


@pytest.mark.parametrize("night", ["first-night", "second-night"])
def test_a_run_gives_the_report_that_it_gave_then(upgraded, release, night):
    then = load(release / f"{night}.json")
    now = json.loads(upgraded.run("report", then["run"], "--json", "-", status=1).stdout)
    assert keep_known(now, then) == then


def test_a_mismatch_keeps_its_log_and_its_outputs(upgraded, release):
    report = load(release / "first-night.json")
    (case,) = (case["id"] for case in report["cases"] if case["op"] == "Tanh")
    assert "compiling Tanh" in upgraded.run("log", report["run"], case, status=0).stdout
    upgraded.run("repro", report["run"], case, "-t", RECIPE, "-o", "bug", status=0)
    given, actual = (
        onnx.numpy_helper.to_array(onnx.load_tensor(upgraded.folder / "bug/test_data_set_0" / name))
        for name in ("input_0.pb", "actual_0.pb")
    )
    # That is how the adapter is wrong.
    np.testing.assert_allclose(actual, np.tanh(given) + 1, atol=1e-6)


def test_the_suites_last_night_is_the_next_baseline(upgraded, release):
    then = load(release / "second-night.json")
    flags = ("-t", "api-2.yaml:chip+fast", "--baseline", "last")
    now = upgraded.submit(*SUITE, *flags, status=0).report
    assert now["comparison"]["baseline"] == then["run"]
    assert verdicts(now) == verdicts(then)


def test_a_fix_keeps_its_rewritten_model(release, tmp_path):
    unpack(release / "home.tar.xz", tmp_path)
    farm = Farm(tmp_path / "farm")
    try:
        farm.start_redis()
        forever = ("--keep-runs", "forever", "--keep-results", "forever")
        farm.start_coordinator("--blobs", tmp_path / "blobs", *forever)
        with Api(farm.address) as api:
            (fix,) = api.call("GetReport", run=load(release / "fix.json")["run"]).report.fixes
            assert [change.rewrite for change in fix.changes] == ["split-to-slices"]
            model = onnx.load_from_string(api.download(fix.rewritten.digest))
            assert [node.op_type for node in model.graph.node] == ["Slice", "Neg"]
    finally:
        farm.stop()
