"""Losses of precision on the vendors' real quantisers: named, cured, and checked without opgrid."""

import json

import numpy as np
import pytest

from support.cases import floats, model_from, run_on_runtime
from support.fixing import bundle, fix, rewrites_of, run_bundle
from support.npu import save_model
from support.program import REPORT_MODELS
from support.reports import validate
from support.samples import submit_whole
from support.tasks import letterboxed, same_boxes, yolo_boxes

RKNN = "rknn@2.3.2:rk3588"
INT8 = f"{RKNN}+int8"
HORIZON = "horizon@1.24.3:bayes-e"
MASK = "attention-mask-lowest-float"
CHAIN = """(float[1, 8, 8, 8] x) => (float[1, 8, 8, 8] y) {
    [first] a = Conv<kernel_shape=[1, 1]>(x, w)  [first_relu] b = Relu(a)
    [wide] c = Conv<kernel_shape=[1, 1]>(b, up)  [wide_relu] d = Relu(c)
    [narrow] e = Conv<kernel_shape=[1, 1]>(d, down)  [narrow_relu] f = Relu(e)
    [last] y = Conv<kernel_shape=[1, 1]>(f, w)
}"""
SAMPLES = ("--samples", "all.npy")


@pytest.fixture
def wide_channel(opgrid):
    """One channel is 300 times as wide as the rest, and the next layer takes that back."""
    gains = np.float32([1, 1, 300, 1, 1, 1, 1, 1])
    up = np.abs(floats(8, 8, 1, 1, seed=1)) * gains[:, None, None, None]
    down = floats(8, 8, 1, 1, seed=2) / gains[:, None, None]
    np.save(opgrid.folder / "all.npy", floats(8, 8, 8, 8))
    return save_model(opgrid.folder, CHAIN, w=floats(8, 8, 1, 1), up=up, down=down)


def error_of_bundle(opgrid, toolchain, folder, model):
    inputs = {"x": floats(1, 8, 8, 8, seed=9)}
    (wanted,) = run_on_runtime(model, inputs)
    got = run_bundle(opgrid, toolchain, folder, inputs)["y"]
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


def test_a_wide_channel_is_traced_to_its_layer(opgrid, wide_channel):
    done = submit_whole(opgrid, wide_channel, *SAMPLES, toolchain=INT8, status=1)
    validate(done.report)
    assert done.whole["due_to"] == "precision"
    assert done.whole["culprit"]["nodes"][0].startswith("wide")
    first, *later = done.whole["trace"]["nodes"]
    assert first["accumulated"] < 0.05 < 0.3 < later[-1]["accumulated"]
    assert max(done.whole["trace"]["ranges"], key=lambda each: each["high"])["label"] == "channel 2"


def test_a_wide_channel_moves_into_the_next_weights(opgrid, wide_channel):
    done = bundle(opgrid, wide_channel, INT8, *SAMPLES, status=0)
    assert rewrites_of(done) == ["equalise-channels"]
    assert error_of_bundle(opgrid, INT8, done.output, wide_channel) < 0.1


@pytest.mark.parametrize(
    "toolchain", [INT8, pytest.param("rknn@2.5.0:rk3588+int8", marks=pytest.mark.all_vendors)]
)
def test_without_that_only_its_layers_get_16_bits(opgrid, wide_channel, toolchain):
    done = bundle(
        opgrid, wide_channel, toolchain, *SAMPLES, "--without=equalise-channels", status=0
    )
    plan = json.loads((done.output / "bundle.json").read_text())
    assert {"c", "e"} <= set(plan["parts"][0]["options"]["float16_layers"]) <= set("bcdef")
    assert 0.4 < plan["int8_share"] < 0.6
    assert len(plan["parts"][0]["calibration"]) == 4
    assert error_of_bundle(opgrid, toolchain, done.output, wide_channel) < 0.1


@pytest.mark.all_vendors
@pytest.mark.parametrize(
    ("toolchain", "option"),
    [
        ("qnn@2.7.0:sm8550+int8", "int16_tensors"),
        ("tpu-mlir@1.31:bm1684x+int8", "float_layers"),
        ("tpu-mlir@1.31:cv181x+int8", "float_layers"),
    ],
)
def test_other_vendors_give_those_layers_16_bits_too(opgrid, wide_channel, toolchain, option):
    done = bundle(
        opgrid, wide_channel, toolchain, *SAMPLES, "--without=equalise-channels", status=0
    )
    plan = json.loads((done.output / "bundle.json").read_text())
    assert "c" in plan["parts"][0]["options"][option]
    assert error_of_bundle(opgrid, toolchain, done.output, wide_channel) < 0.3


@pytest.mark.parametrize("toolchain", [RKNN, HORIZON])
def test_a_variant_of_16_bits_has_the_steps_for_it(opgrid, wide_channel, toolchain):
    weights = {name: floats(8, 8, 1, 1, seed=at) for at, name in enumerate(("w", "up", "down"))}
    model = model_from(CHAIN, 11, **weights)
    model.ir_version = 7
    model = save_model(opgrid.folder, model)
    eight, sixteen = (
        submit_whole(
            opgrid, model, "--samples", "all.npy", "--max-error", "30%", toolchain=each
        ).whole["measures"]["typical_error"]
        for each in (INT8 if toolchain == RKNN else toolchain, f"{toolchain}+int16")
    )
    assert sixteen < eight


def test_an_overflow_in_one_place_is_named_when_its_nan_spreads(opgrid):
    graph = """(float[1, 8, 16, 16] x) => (float[1, 8, 1, 1] y) {
        [square] a = Mul(x, x)  b = ReduceSum<axes=[1]>(a)  c = Add(b, one)  d = Sqrt(c)
        e = Div(x, d)  f = Abs(e)  y = GlobalAveragePool(f)
    }"""
    samples = floats(2, 8, 16, 16)
    samples[:, 0, 0, 0] = 400
    np.save(opgrid.folder / "all.npy", samples)
    model = save_model(opgrid.folder, graph, one=np.ones(1, np.float32))
    whole = submit_whole(opgrid, model, *SAMPLES, toolchain=RKNN, status=1).whole
    assert (whole["due_to"], whole["culprit"]["nodes"]) == ("precision", ["square"])


def test_a_bundle_for_horizon_is_calibrated_on_token_ids(opgrid):
    graph = """(int64[1, 8, 8] ids) => (float[1, 8, 8, 8] y) {
        a = Gather(table, ids)  y = Conv<kernel_shape=[1, 1]>(a, w)
    }"""
    model = save_model(opgrid.folder, graph, table=floats(50, 8), w=floats(8, 8, 1, 1))
    np.save(opgrid.folder / "all.npy", np.random.default_rng(1).integers(0, 50, (4, 8, 8)))
    done = bundle(opgrid, model, HORIZON, *SAMPLES, status=0)
    assert done.report["bundle"]["result"]["samples"]["calibrated"] == 2


@pytest.mark.parametrize(
    ("name", "toolchain", "flags", "rewrite"),
    [
        ("second-reducel2-fp16-overflow", RKNN, [], "scale-into-range"),
        (
            MASK,
            INT8,
            [f"--input=attention_mask={REPORT_MODELS}/{MASK}.attention_mask.npy"],
            "shrink-mask",
        ),
    ],
)
def test_a_reported_loss_has_a_drop_in(opgrid, name, toolchain, flags, rewrite):
    done = fix(opgrid, REPORT_MODELS / f"{name}.onnx", toolchain, *flags, status=0)
    assert rewrites_of(done) == [rewrite]
    assert max(each["measures"]["error"] for each in done.report["after"]) < 0.05


def test_yolo_finds_its_boxes_on_photos_that_it_never_saw(opgrid, npu_inputs):
    photos = sorted((npu_inputs / "photos").iterdir())
    (opgrid.folder / "photos").mkdir()
    for photo in photos[:8]:
        (opgrid.folder / "photos" / photo.name).symlink_to(photo)
    model = npu_inputs / "yolov5n.onnx"
    done = bundle(opgrid, model, INT8, "--samples", "photos", status=0)
    assert done.report["before"]["culprit"]["ops"] == ["Concat"]
    agreements = []
    for photo in photos[8:11]:
        inputs = {"images": letterboxed(photo, 320) / 255}
        wanted = {"output0": run_on_runtime(model, inputs)[0]}
        agreements.append(
            same_boxes(yolo_boxes, 0.25)(wanted, run_bundle(opgrid, INT8, done.output, inputs))
        )
    assert np.mean([each for each in agreements if each is not None]) >= 0.9
