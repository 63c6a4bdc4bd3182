"""Cures that are no drop-in, and the commands that go with them."""

import json

import numpy as np
import pytest

from support.cases import agree, floats, run_on_runtime
from support.fixing import bundle, fix, only_with, run_bundle
from support.npu import SCRIPT, save_model, write_bundling_npu

OPENCV = "opencv@4.13.0"
CONV = "(float[1, 4, 8, 8] x) => (float[1, 4, 6, 6] y) { c = Conv(x, w) y = Relu(c) }"
# No rewrite takes a Det of this size.
TAIL = "(float[1, 4, 8, 8] x) => (float[1, 4] y) { c = Conv(x, w) t = Tanh(c) y = Det(t) }"
NO_DET = "if 'Det' in ops: raise UnsupportedError('no Det')"


def save(opgrid, graph):
    return save_model(opgrid.folder, graph, w=floats(4, 4, 3, 3))


def assert_runs(opgrid, toolchain, done, model, x):
    outputs = run_bundle(opgrid, toolchain, done.output, {"x": x})
    assert list(outputs) == ["y"]
    assert agree([outputs["y"]], run_on_runtime(model, {"x": x}))


def test_a_tail_that_opencv_refuses_is_left_to_the_cpu(opgrid):
    model = save(opgrid, TAIL)
    assert "only a bundle would work" in fix(opgrid, model, OPENCV, status=1).stdout

    done = bundle(opgrid, model, OPENCV, status=0)
    plan = json.loads((done.output / "bundle.json").read_text())
    assert [part["compiled"] for part in plan["parts"]] == [plan["compiled"], None]
    assert 0.5 < plan["accelerated_share"] < 1
    assert_runs(opgrid, "opencv", done, model, floats(1, 4, 8, 8, seed=9))


def test_opencv_gets_a_vector_as_a_row_where_it_needs_that(opgrid):
    graph = "(float[2, 3, 4, 5] x, float[5] w) => (float[2, 3, 4, 5] y) { y = Mul(x, w) }"
    model = save_model(opgrid.folder, graph)
    inputs = {"x": floats(2, 3, 4, 5), "w": floats(5)}
    outputs = run_bundle(opgrid, OPENCV, bundle(opgrid, model, OPENCV, status=0).output, inputs)
    assert agree([outputs["y"]], [inputs["x"] * inputs["w"]])


def test_a_node_in_the_middle_splits_the_model(opgrid):
    graph = """(float[1, 4, 8, 8] x) => (float[1, 4, 4, 4] y) {
        c = Conv(x, w)  t = Tanh(c)  d = Det(t)  s = Tanh(d)
        gate = Unsqueeze <axes = [2, 3]> (s)  gated = Mul(t, gate)  y = Conv(gated, w)
    }"""
    model, tool = save(opgrid, graph), write_bundling_npu(opgrid.folder, NO_DET)
    done = bundle(opgrid, model, tool, status=0)
    parts = done.report["bundle"]["parts"]
    assert [(part["compiled"], part["nodes"]) for part in parts] == [
        (True, 2),
        (False, 1),
        (True, 4),
    ]
    assert_runs(opgrid, tool, done, model, floats(1, 4, 8, 8, seed=9))


@pytest.mark.parametrize(("gain", "compiled"), [(1, [True, False, True]), (300, [False, True])])
def test_a_part_whose_small_error_grows_later_stays_on_the_cpu(opgrid, gain, compiled):
    graph = """(float[1, 4, 8, 8] x) => (float[1, 16, 4, 4] y) {
        c = Conv(x, w)  t = Tanh(c)  d = Det(t)  s = Tanh(d)  gate = Unsqueeze <axes = [2, 3]> (s)
        gated = Mul(t, gate)  phase = Mul(gated, gain)  wave = Sin(phase)  y = Conv(wave, wide)
    }"""
    weights = {"w": floats(4, 4, 3, 3), "wide": floats(16, 4, 3, 3), "gain": np.float32([gain])}
    model = save_model(opgrid.folder, graph, **weights)
    slightly_off = "outputs = [y * np.float32(1.00001) for y in outputs]"
    tool = write_bundling_npu(opgrid.folder, NO_DET, after=slightly_off)
    parts = bundle(opgrid, model, tool, status=0).report["bundle"]["parts"]
    assert [part["compiled"] for part in parts] == compiled


def test_under_half_on_the_accelerator_is_only_partly_fixed(opgrid):
    graph = "(float[1, 4, 8, 8] x) => (float[1, 4, 8, 64] y) { c = Conv(x, mix) y = MatMul(c, w) }"
    model = save_model(opgrid.folder, graph, w=floats(8, 64), mix=floats(4, 4, 1, 1))
    tool = write_bundling_npu(opgrid.folder, NO_DET.replace("Det", "MatMul"))
    done = bundle(opgrid, model, tool, *only_with(opgrid), status=1)
    assert done.report["state"] == "partly_fixed"
    assert 0 < done.report["bundle"]["accelerated_share"] < 0.5


def test_the_option_that_the_log_advises_is_taken(opgrid):
    advice = """
        if "Det" in ops and "fuse" not in case.options.get("skip", []):
            raise UnsupportedError("it failed; try skip=fuse")"""
    tunable = {"skip": {"type": "words", "advised_by": r"skip=(\w+)"}}
    tool = write_bundling_npu(opgrid.folder, advice, tunable=tunable)
    done = bundle(opgrid, save(opgrid, TAIL), tool, status=0)
    (part,) = json.loads((done.output / "bundle.json").read_text())["parts"]
    assert part["options"] == {"skip": ["fuse"]}


def test_an_approximation_needs_a_request_and_states_its_error(opgrid):
    model = save(opgrid, CONV.replace("Relu", "Erf"))
    tool = write_bundling_npu(opgrid.folder, "if 'Erf' in ops: raise UnsupportedError('no Erf')")
    exact = bundle(opgrid, model, tool, "--without=series", status=0)
    assert len(exact.report["bundle"]["parts"]) == 2

    done = bundle(opgrid, model, tool, "--without=series", "--approximate", status=0)
    assert [change["rewrite"] for change in done.report["bundle"]["changes"]] == ["approximate-erf"]
    assert "0.0003" in done.stdout
    assert not list(done.output.glob("part_*"))


def test_a_bundle_whose_scripts_are_wrong_is_not_written(opgrid):
    script = opgrid.folder / "wrong.py"
    script.write_text(SCRIPT.read_text().replace("inputs)\n", '{"x": -inputs["x"]})\n'))
    tool = write_bundling_npu(opgrid.folder, script=script)
    done = bundle(opgrid, save(opgrid, CONV), tool, status=1)
    assert done.report["bundle"]["result"]["verdict"] == "mismatch"
    assert not done.output.exists()


def test_a_folder_with_other_files_is_refused(opgrid):
    (opgrid.folder / "bundle").mkdir()
    (opgrid.folder / "bundle/run.py").write_text("mine")
    done = opgrid.run("fix", save(opgrid, CONV), "-t", OPENCV, "--bundle", "bundle", status=2)
    assert "is no bundle" in done.stderr
    assert (opgrid.folder / "bundle/run.py").read_text() == "mine"


@pytest.mark.parametrize(
    "toolchain",
    [
        "onnxruntime",
        "opencv@4.6.0",
        "qnn:sm8550",
        "qnn:sm8550+int8",
        "rknn@2.3.2:rk3588+int8",
        *(
            pytest.param(name, marks=pytest.mark.all_vendors)
            for name in (
                *("horizon:bayes-e", "mnn", "ncnn", "nncase:k230", "openvino", "rknn:rk3588"),
                *("bm1684x", "cv181x+int8", "litert", "litert+int8", "u55", "iree", "tvm"),
            )
        ),
    ],
)
def test_a_model_that_works_gets_a_bundle_too(opgrid, toolchain):
    model = save(opgrid, CONV.replace("Conv(", "Conv <kernel_shape = [3, 3]> ("))
    done = bundle(opgrid, model, toolchain, status=0)
    assert "@" in done.report["toolchain"]
    plan = json.loads((done.output / "bundle.json").read_text())
    assert (done.output / plan["compiled"]).stat().st_size > 0
    assert (plan["accelerated_share"], "int8_share" in plan) == (1, plan["precision"] == "int8")
    x = -np.load(done.output / plan["parts"][0]["inputs"]["x"])
    (expected,) = run_on_runtime(model, {"x": x})
    error = run_bundle(opgrid, toolchain, done.output, {"x": x})["y"] - expected
    assert np.linalg.norm(error) < 0.15 * np.linalg.norm(expected)


@pytest.mark.all_vendors
def test_fastestdet_on_the_rknn_that_crashes_on_it(opgrid, public_models):
    done = bundle(opgrid, public_models / "fastestdet.onnx", "rknn@2.5.0:rk3588", status=0)
    assert done.report["before"]["verdict"] in ("crash", "unsupported")
    assert done.report["bundle"]["accelerated_share"] == 1


def test_exec_passes_on_arguments_and_status(opgrid):
    code = "import cv2, sys; print(cv2.__version__, sys.argv[1:]); sys.exit(7)"
    done = opgrid.run(
        "toolchains", "exec", OPENCV, "--", "python", "-c", code, "a b", "-t", status=7
    )
    assert done.stdout == "4.13.0 ['a b', '-t']\n"
    missing = opgrid.run("toolchains", "exec", OPENCV, "--", "no-such-program", status=2)
    assert "no-such-program" in missing.stderr


def test_a_name_alone_never_means_an_untried_version(opgrid):
    done = opgrid.run("toolchains", "exec", "trtexec", "--", "true", status=2)
    assert "has met the real tool" in done.stderr
