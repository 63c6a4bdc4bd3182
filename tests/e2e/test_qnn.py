"""A small sample on Qualcomm's real compiler and emulator, which are installed on first use."""

import re

import numpy as np
import pytest
import yaml

from support.cases import floats
from support.program import ROOT
from support.vendors import between, on_cpu, on_samples, whole

QNN = "qnn@2.7.0:sm8550"
RECIPES = [yaml.safe_load(file.read_text()) for file in ROOT.glob("deploy/toolchains/qnn-*")]
LOOP = """(float[1, 4] x) => (float[1, 4] y) {
    [Relu_1] a = Relu(x)
    [repeat] y = Loop(count, , a) <body = body (int64 i, bool go, float[1, 4] v)
        => (bool more, float[1, 4] next) { more = Identity(go) [Tanh_1] next = Tanh(v) }>
}"""


@pytest.mark.parametrize(
    ("variant", "least", "most"), [("", 1e-5, 3e-3), ("+int8", 3e-3, 0.1), ("+int16", 1e-6, 3e-3)]
)
def test_it_computes_in_the_precision_of_its_variant(opgrid, variant, least, most):
    result = between(opgrid, QNN + variant, "Relu(a)", opset=11)
    assert (result["verdict"], result["evidence"]) == ("pass", "simulated")
    assert least < result["measures"]["error"] < most
    assert result["measures"]["npu_partitions"] == 1


@pytest.mark.parametrize("variant", ["", "+int8"])
def test_a_fallback_names_only_the_models_node_and_cuts_the_model(opgrid, variant):
    result = between(opgrid, QNN + variant, "Erf(a)")
    assert on_cpu(result) == [("middle", "Erf")]
    assert result["on_cpu"][0]["reason"] == "Operators of type `Erf` are not supported by QNN EP."
    assert result["measures"]["npu_partitions"] == 2


def test_nameless_nodes_keep_their_own_reasons(opgrid):
    graph = "(float[2, 4] x) => (float[2, 4] y) { a = Sinh(x) b = Relu(a) y = Erf(b) }"
    entries = whole(opgrid, QNN, graph)["on_cpu"]
    assert [entry["op"] for entry in entries] == ["Sinh", "Erf"]
    assert all(f"`{entry['op']}`" in entry["reason"] for entry in entries)


def test_a_function_on_the_cpu_is_a_fallback(opgrid):
    graph = "(float[1, 8] x) => (int16[1, 8] y) { [first] r = Relu(x) [last] y = CastLike(r, k) }"
    assert on_cpu(whole(opgrid, QNN, graph, opset=15, k=np.int16(1))) == [("last", "CastLike")]


def test_with_nothing_on_the_npu_all_arithmetic_is_on_the_cpu(opgrid):
    # The two nodes become one.
    graph = """(float[1, 2, 3, 4, 2, 3] x) => (float[3, 2, 4, 3, 1, 2] y) {
        [first] t = Transpose<perm = [1, 0, 2, 3, 4, 5]>(x)
        [last] y = Transpose<perm = [5, 4, 3, 2, 1, 0]>(t)
    }"""
    measures = whole(opgrid, QNN, graph)["measures"]
    assert (measures["npu_partitions"], measures["cpu_flops_share"]) == (0, 1)


def test_a_loop_stands_for_its_body(opgrid):
    assert on_cpu(whole(opgrid, QNN, LOOP, count=np.int64(3))) == [("repeat", "Loop")]


def test_a_chip_without_float16_says_so_and_refuses_what_stays_in_floats(opgrid):
    pool = "MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(a)"
    chip = "qnn@2.7.0:qcs6490"
    assert "add +int8" in between(opgrid, chip, pool, status=3)["message"]
    assert between(opgrid, f"{chip}+int8", pool)["verdict"] == "pass"
    # The quantiser passes over a MaxPool before opset 12.
    refused = between(opgrid, f"{chip}+int8", pool, opset=11, status=1)
    assert refused["verdict"] == "unsupported"
    assert refused["message"].startswith("MaxPool 'middle': the Hexagon compiler refuses")


def test_a_resize_with_its_scales_in_a_node_is_quantised(opgrid):
    graph = """(float[1, 4, 6, 8] x) => (float[1, 4, 12, 16] y) {
        scales = Constant<value = float[4] {1, 1, 2, 2}>()
        a = Conv(x, w)
        y = Resize<coordinate_transformation_mode = "asymmetric",
                   nearest_mode = "floor">(a, , scales)
    }"""
    result = whole(opgrid, "qnn@2.7.0:qcs6490+int8", graph, w=floats(4, 4, 1, 1))
    assert result["verdict"] == "pass"


def test_a_transposed_convolution_with_groups_is_quantised(opgrid):
    graph = (
        "(float[1, 4, 6, 8] x) => (float[1, 4, 6, 8] y) { y = ConvTranspose<group = 2>(x, w, b) }"
    )
    result = whole(opgrid, f"{QNN}+int8", graph, w=floats(4, 2, 1, 1), b=floats(4))
    assert result["verdict"] == "pass"


def test_samples_calibrate_the_quantiser(opgrid):
    result = on_samples(opgrid, f"{QNN}+int8")
    assert result["verdict"] == "pass"
    assert result["samples"]["calibrated"] == 2


@pytest.mark.all_vendors
@pytest.mark.parametrize(
    "toolchain",
    [f"qnn@{each['version']}:{chip}+int8" for each in RECIPES for chip in each["targets"]],
)
def test_every_version_knows_every_chip_that_it_lists(opgrid, toolchain):
    assert between(opgrid, toolchain, "Relu(a)")["verdict"] == "pass"


def test_the_reproducer_and_the_recipes_know_the_adapters_chips():
    def codes(file):
        text = (ROOT / "worker/adapters" / file).read_text()
        return dict(re.findall(r'"((?:qcs|sc|sm)\w+)": (\d+)', text))

    assert codes("short/qnn_adapter.py") == codes("qnn_session.py")
    assert all(recipe["targets"] == list(codes("qnn_session.py")) for recipe in RECIPES)


def test_log_and_repro_take_a_chips_name(opgrid):
    between(opgrid, QNN, "Erf(a)", "-t", "sm8650")
    assert f"== {QNN}: fallback" in opgrid.run("log", "last", "model.onnx", "-t", "8gen2").stdout
    done = opgrid.run("repro", "last", "model.onnx", "-t", "sm8650", "-o", "bug", status=0)
    assert "qnn@2.7.0:sm8650" in done.stdout + done.stderr
    assert "fits several" in opgrid.run("log", "last", "model.onnx", "-t", "qnn", status=2).stderr
