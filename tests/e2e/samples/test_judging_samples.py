"""What a verdict on several samples means."""

import json

import numpy as np
import pytest

from support.cases import floats
from support.nights import diff
from support.npu import save_model, write_npu
from support.reports import validate
from support.samples import save_echo, submit_whole

GRAPH = "(float[1, 8] x) => (float[1, 8] y, float[1, 8] z) { y = Tanh(x) z = Neg(x) }"
RECORDS = """
with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as calls:
    if "x" in inputs:
        print([inputs["x"].item(), [each["x"].item() for each in case.calibration()]], file=calls)
"""


@pytest.fixture
def model(opgrid):
    np.save(opgrid.folder / "all.npy", floats(10, 8))
    return save_model(opgrid.folder, GRAPH)


def judge(opgrid, model, after, *flags, status):
    tool = write_npu(opgrid.folder, after="if len(outputs) == 2: " + after)
    return submit_whole(
        opgrid, model, "--samples", "all.npy", *flags, toolchain=tool, status=status
    )


@pytest.mark.parametrize("runs_more", [True, False])
def test_a_toolchain_is_calibrated_on_other_samples_than_are_judged(opgrid, runs_more):
    np.save(opgrid.folder / "all.npy", np.float32([[1], [2], [3], [4]]))
    more = "case.run_more(lambda each: {'y': each['x']})" if runs_more else "pass"
    tool = write_npu(
        opgrid.folder,
        RECORDS.replace('"x" in inputs', 'ops == ["Identity"]'),
        after=more,
        precision="int8",
    )
    done = submit_whole(
        opgrid, save_echo(opgrid.folder, "float[1, 1]"), "--samples", "all.npy", toolchain=tool
    )
    calls = list(map(json.loads, (opgrid.folder / "calls").read_text().splitlines()))
    assert calls == [[1, [2, 4]], [3, [2, 4]]][: 1 if runs_more else 2]
    assert "judged on 2 samples, and calibrated on 2 others" in done.said


def test_an_adapter_that_ignores_the_calibration_is_no_secret(opgrid, model):
    tool = write_npu(opgrid.folder, precision="int8")
    whole = submit_whole(opgrid, model, "--samples", "all.npy", toolchain=tool).whole
    assert whole["samples"]["calibrated"] == 0
    assert whole["warnings"] == ["the adapter has not used the samples for calibration"]


def test_a_fault_on_one_later_sample_is_found_and_confirmed(opgrid, model):
    first = float(floats(10, 8)[6, 0])
    done = judge(opgrid, model, f"outputs[0] += inputs['x'][0, 0] == np.float32({first})", status=1)
    validate(done.report)
    assert done.whole["samples"] == {
        "calibrated": 0,
        "judged": 5,
        "wrong": 1,
        "worst": "all.npy[6]",
    }
    assert done.whole["second_opinion"] == "confirmed"
    assert done.whole["measures"]["typical_error"] < 1e-6 < 0.5 < done.whole["measures"]["error"]

    opgrid.run("repro", "last", "model.onnx", "-o", "bug", status=0)
    assert (
        floats(10, 8)[6].tobytes()
        in (opgrid.folder / "bug/test_data_set_0/input_0.pb").read_bytes()
    )


def test_a_measure_takes_the_place_of_the_bounds_of_its_output_only(opgrid, model):
    judge(opgrid, model, "outputs[0] *= 2", status=1)
    assert (
        judge(opgrid, model, "outputs[0] *= 2", "--measure", "top1", status=0).whole["measures"][
            "top1"
        ]
        == 1
    )
    judge(opgrid, model, "outputs[0] *= 2", "--measure", "top1", "--max-error", "50%", status=1)
    judge(opgrid, model, "outputs[1] *= 2", "--measure", "top1", status=1)
    judge(opgrid, model, "outputs[1] *= 2", "--measure", "top1,output=z", status=0)


@pytest.mark.parametrize("fault", ["outputs[0][0, 3] = np.nan", "outputs[0] = outputs[0][:, :4]"])
def test_no_measure_excuses_a_nan_or_a_wrong_shape(opgrid, model, fault):
    judge(opgrid, model, fault, "--measure", "top1=1%", status=1)


@pytest.mark.parametrize("measure", ["cosine", "snr"])
@pytest.mark.parametrize("mask", [-np.inf, -1e9])
def test_a_masked_value_does_not_hide_the_others(opgrid, model, measure, mask):
    graph = GRAPH.replace("Tanh(x)", "Add(x, mask)")
    model = save_model(opgrid.folder, graph, mask=np.float32([mask] + [0] * 7))
    judge(opgrid, model, "pass", "--measure", measure, status=0)
    judge(opgrid, model, "outputs[0][:, 1:] *= -1", "--measure", measure, status=1)


def test_silence_is_held_to_the_default_bounds(opgrid, model):
    np.save(opgrid.folder / "all.npy", floats(4, 8) * np.float32([[1], [1], [0], [1]]))
    done = judge(opgrid, model, "outputs[0] += not inputs['x'].any()", "--measure=snr", status=1)
    assert done.whole["samples"]["worst"] == "all.npy[2]"


def test_the_sample_that_crashes_the_tool_is_named(opgrid, model):
    fails = f"""
        def run(each):
            assert each["x"][0, 0] != np.float32({float(floats(10, 8)[6, 0])})
            return {{"y": np.tanh(each["x"]), "z": -each["x"]}}
        with case.stage("run"):
            if len(outputs) == 2:
                run(inputs), case.run_more(run)
    """
    tool = write_npu(opgrid.folder, after=fails)
    whole = submit_whole(opgrid, model, "--samples", "all.npy", toolchain=tool, status=1).whole
    assert (whole["verdict"], whole["samples"]["worst"]) == ("crash", "all.npy[6]")


def test_a_new_measure_is_not_laid_to_the_toolchain(opgrid, model):
    judge(opgrid, model, "outputs[0] *= np.float32(1.0001)", status=0)
    flags = ("--measure=snr=90", "--baseline=last")
    done = judge(opgrid, model, "outputs[0] *= np.float32(1.0001)", *flags, status=1)
    assert done.report["comparison"]["regressions"][0]["caveat"]


def test_a_measure_finds_what_is_within_the_bounds(opgrid, model):
    judge(opgrid, model, "outputs[0] *= np.float32(1.0001)", status=0)
    done = judge(
        opgrid, model, "outputs[0] *= np.float32(1.0001)", "--measure", "snr = 90 dB", status=1
    )
    assert "the bound is 90 dB" in done.whole["message"]
    assert done.whole["measures"]["snr_db"] == pytest.approx(80, abs=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("accuracy", "write top1=95%"),
        ("top1=95", "one number from 0.01 to 1"),
        ("top1,cosine", "choose one measure"),
        ("top1,output=w", "no output 'w'; its outputs are y, z"),
        ("detections", "'y' is float32 [1, 8], which has no such measure"),
    ],
)
def test_a_measure_that_cannot_be_taken_is_refused(opgrid, model, words, cause):
    assert cause in submit_whole(opgrid, model, "--measure", words, status=2).said


def test_an_error_that_grows_is_told_and_then_is_a_regression(opgrid, model):
    def night(version, gain, *flags, status):
        folder = opgrid.folder / version
        folder.mkdir()
        after = f"outputs = [y * np.float32({gain} if len(outputs) == 2 else 1) for y in outputs]"
        tool = write_npu(folder, after=after, version=version)
        flags = ("--samples", "all.npy", "--max-error", "5%", *flags)
        done = submit_whole(opgrid, model, *flags, toolchain=tool, status=status)
        (opgrid.folder / f"{version}.json").write_text(json.dumps(done.report))
        validate(done.report)
        return done

    night("1", 1.01, status=0)
    assert night("2", 1.011, "--baseline", "last", status=0).report["comparison"]["grown"] == []
    assert (
        "its error has grown from 1.1% to 3%"
        in night("3", 1.03, "--baseline", "last", status=0).said
    )
    assert [each["model"] for each in diff(opgrid, "1.json", "3.json", status=0)["grown"]] == [
        "model.onnx"
    ]
    assert night("4", 1.08, "--baseline", "last", status=1).report["comparison"]["regressions"]
