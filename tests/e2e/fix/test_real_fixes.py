"""Real faults of real toolchains."""

import numpy as np
import onnxruntime
import pytest

from support.cases import agree, floats, model_from, run_on_runtime
from support.fixing import assert_same, fix, only_with, ops_of, rewrites_of
from support.npu import save_model
from support.program import FAULT_MODELS, REPORT_MODELS

HORIZON = "horizon@1.24.3:bayes-e"
OPENCV = "opencv@4.13.0"
RKNN = "rknn@2.3.2:rk3588"


def test_pad_and_maxpool_on_onnx_runtime(opgrid):
    model = FAULT_MODELS / "ort-pad-maxpool-fusion-wrong.onnx"
    done = fix(opgrid, model, "onnxruntime@1.26.0", status=0)
    assert done.report["before"]["verdict"] == "mismatch"
    assert ops_of(done.output) == ["Sigmoid", "Neg", "Pad", "Neg", "Neg", "MaxPool", "Tanh"]
    inputs = assert_same(model, done.output)
    optimised = onnxruntime.InferenceSession(done.output).run(None, inputs)
    assert agree(optimised, run_on_runtime(model, inputs))


def assert_fixed_on_opencv(opgrid, model, rewrites, **shapes):
    flags = [f"--shape={key}={','.join(map(str, shape))}" for key, shape in shapes.items()]
    done = fix(opgrid, model, OPENCV, *flags, status=0)
    assert (done.report["state"], rewrites_of(done)) == ("fixed", rewrites)
    assert [result["evidence"] for result in done.report["after"]] == ["executed"] * 3
    assert_same(model, done.output, **shapes)


def test_an_old_softmax_on_opencv(opgrid):
    model = FAULT_MODELS / "cv-softmax-opset11-wrong.onnx"
    assert_fixed_on_opencv(opgrid, model, ["softmax-on-last-axis"])


@pytest.mark.parametrize(
    ("name", "shapes"),
    [("yunet_dyn", {"input": (1, 3, 160, 192)}), ("ppocr_rec", {"x": (1, 3, 32, 100)})],
)
def test_open_shapes_on_opencv(opgrid, public_models, name, shapes):
    assert_fixed_on_opencv(opgrid, public_models / f"{name}.onnx", ["freeze-shapes"], **shapes)


@pytest.mark.all_vendors
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("deeplab_op9", ""),
        ("gtcrn", ""),
        ("magika", ""),
        ("silero_vad", "--shape input=1,576 --shape state=2,1,128 --value sr=16000 --pin sr"),
    ],
)
def test_harder_models_on_opencv(opgrid, public_models, name, flags):
    model = public_models / f"{name}.onnx"
    assert fix(opgrid, model, OPENCV, *flags.split(), status=0).report["state"] == "fixed"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.all_vendors)


@pytest.mark.parametrize(
    ("name", "toolchain"),
    [
        ("conv-without-kernel-shape", "opencv@4.6.0"),
        ("pool-kernel-larger-than-map", "onnxruntime@1.26.0"),
        ("cumsum-negative-axis", RKNN),
        slow("conv-without-kernel-shape", "nncase@2.11.0:k230"),
        slow("pool-kernel-larger-than-map", RKNN),
        slow("gridsample-warp", RKNN),
        slow("resize-align-corners", RKNN),
        slow("one-query-attention-pool", RKNN),
        slow("inplace-decode-scatternd", HORIZON),
    ],
)
def test_a_model_of_a_public_bug_report(opgrid, name, toolchain):
    flags = ["--no-fallback"] if name.startswith(("grid", "resize", "inplace")) else []
    done = fix(opgrid, REPORT_MODELS / f"{name}.onnx", toolchain, *flags, status=0)
    assert done.report["state"] == "fixed"
    assert [result["checked"] for result in done.report["after"]] == ["values"] * 3
    # ONNX Runtime is itself wrong about that pool.
    if not name.startswith("pool"):
        assert_same(REPORT_MODELS / f"{name}.onnx", done.output)


def save_lstm(folder, opset, inputs):
    graph = f"""(float[2, 1, 8] x, float[1, 1, 8] h, float[1, 1, 8] c) => (float[2, 1, 1, 8] y) {{
        y = LSTM <hidden_size = 8> ({inputs})
    }}"""
    weights = {"w": floats(1, 32, 8), "r": floats(1, 32, 8, seed=1), "b": floats(1, 64)}
    model = model_from(graph, opset, **weights, p=floats(1, 24))
    model.ir_version = 7
    return save_model(folder, model)


@pytest.mark.all_vendors
@pytest.mark.parametrize(
    ("toolchain", "opset", "inputs", "cure"),
    [
        # The first crashes on peepholes, and the second on an empty slot in their place.
        ("rknn@2.3.2:rk3588", 12, "x, w, r, b, , h, c, p", "unroll"),
        (HORIZON, 11, 'x, w, r, b, , h, c, ""', "drop-defaults"),
    ],
)
def test_an_lstm_that_crashes_a_vendor(opgrid, toolchain, opset, inputs, cure):
    model = save_lstm(opgrid.folder, opset, inputs)
    done = fix(opgrid, model, toolchain, status=0)
    assert (done.report["before"]["verdict"], rewrites_of(done)) == ("crash", [cure])
    assert_same(model, done.output)


def test_a_scalar_input_gets_the_shape_that_horizon_can_calibrate(opgrid):
    graph = """(float[1, 4, 8, 8] x, float k) => (float[1, 4, 8, 8] y) {
        t = Conv(x, w)  y = Add(t, k)
    }"""
    model = save_model(opgrid.folder, model_from(graph, 13, w=floats(4, 4, 1, 1)))
    done = fix(opgrid, model, HORIZON, "--bundle", "bundle", status=0)
    assert rewrites_of(done) == ["convert-version", "widen-scalars"]
    assert "for    hb_mapper calibrates no scalar input" in done.stdout
    assert not any("warnings" in result for result in done.report["after"])
    x, k = floats(1, 4, 8, 8), np.float32([0.5])
    expected = run_on_runtime(model, {"x": x, "k": k.reshape(())})
    assert agree(run_on_runtime(done.output, {"x": x, "k": k}), expected)


def test_a_wrong_node_that_the_inputs_hide_is_cured_or_named(opgrid):
    gated = """(float[2, 3, 4] x) => (float[2, 3, 4] y) {
        wrong = Softmax(x)  lowered = Sub(x, five)  shut = Relu(lowered)
        hidden = Mul(wrong, shut)  y = Add(hidden, x)
    }"""
    model = save_model(opgrid.folder, gated, five=floats(1) * 0 + 5)
    done = fix(opgrid, model, OPENCV, *only_with(opgrid), status=1)
    assert (done.report["before"]["verdict"], done.report["state"]) == ("pass", "not_fixed")
    assert [left["ops"] for left in done.report["remaining"]] == [["Softmax"]]
    assert not done.output.exists()
    assert rewrites_of(fix(opgrid, model, OPENCV, status=0)) == ["softmax-on-last-axis"]
