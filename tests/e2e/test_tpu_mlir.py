"""Sophgo's real compiler and simulators: `tests/run e2e -m all_vendors`."""

import numpy as np
import onnx
import pytest
import yaml

from support.cases import floats, model_from
from support.program import ROOT
from support.vendors import between, on_cpu, on_samples, whole

pytestmark = pytest.mark.all_vendors

BM, CV = "tpu-mlir@1.31:bm1684x", "tpu-mlir@1.31:cv181x"
RECIPES = [yaml.safe_load(file.read_text()) for file in ROOT.glob("deploy/toolchains/tpu-mlir-*")]


@pytest.mark.parametrize(
    ("toolchain", "least", "most"),
    [
        (f"{BM}+f32", 0, 1e-5),
        (BM, 1e-5, 2e-3),
        (f"{CV}+bf16", 2e-3, 2e-2),
        (f"{BM}+int8", 5e-3, 0.1),
    ],
)
def test_it_computes_in_the_precision_of_its_variant(opgrid, toolchain, least, most):
    result = between(opgrid, toolchain, "Relu(a)")
    assert (result["verdict"], result["evidence"]) == ("pass", "simulated")
    assert least <= result["measures"]["error"] < most


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe["version"])
def test_all_chips_are_simulated_side_by_side(opgrid, recipe):
    graph = "(float[1, 4, 6, 8] x) => (float[1, 4, 6, 8] y) { y = Conv(x, w) }"
    onnx.save(model_from(graph, w=floats(4, 4, 1, 1)), opgrid.folder / "model.onnx")
    flags = [f"-ttpu-mlir@{recipe['version']}:{chip}+int8" for chip in recipe["targets"]]
    (model,) = opgrid.submit("model.onnx", *flags, "--only", "models", status=0).report["models"]
    assert [result["verdict"] for result in model["results"].values()] == ["pass"] * len(flags)


def test_a_chip_without_float16_says_so(opgrid):
    assert "add +bf16 or +int8" in between(opgrid, CV, "Relu(a)", status=3)["message"]


def test_a_fallback_names_the_models_node_and_cuts_the_model(opgrid):
    result = between(opgrid, f"{CV}+int8", "CumSum(a, axis)", axis=np.int64(1))
    assert on_cpu(result) == [("middle", "CumSum")]
    assert result["measures"]["npu_partitions"] == 2


def test_the_cycles_of_its_layers_are_under_the_models_names(opgrid):
    result = between(opgrid, BM, "Softmax(a)")
    cycles = {layer["node"]: layer["measures"]["estimated_cycles"] for layer in result["layers"]}
    assert {"before", "middle", "after"} <= set(cycles)
    assert 0 < sum(cycles.values()) <= result["measures"]["estimated_cycles"]


def test_a_wrong_result_of_the_compiler_is_found(opgrid):
    # It takes a pool whose kernel covers the input for a global one, in spite of its padding.
    pool = "AveragePool<kernel_shape = [11, 11], pads = [5, 5, 5, 5]>(a)"
    assert between(opgrid, BM, pool, status=1)["verdict"] == "mismatch"


def test_the_outputs_of_a_cvimodel_keep_their_shapes_and_order(opgrid):
    graph = """(float[2, 3, 4, 5, 6] x, float[3] u) => (float[3] z, float[2, 3, 4, 6, 5] a) {
        a = Transpose<perm = [0, 1, 2, 4, 3]>(x)
        z = Tanh(u)
    }"""
    assert whole(opgrid, f"{CV}+bf16", graph)["verdict"] == "pass"


def test_inputs_with_different_first_axes_are_calibrated(opgrid):
    graph = "(float[3, 8] x, float[1, 8] z) => (float[3, 8] y) { y = Add(x, z) }"
    assert whole(opgrid, f"{CV}+int8", graph)["verdict"] == "pass"


def test_samples_calibrate_the_quantiser(opgrid):
    result = on_samples(opgrid, f"{CV}+int8")
    assert (result["verdict"], result["samples"]["calibrated"]) == ("pass", 2)


def test_a_model_without_an_instruction_has_no_estimate(opgrid):
    graph = "(float[1, 4, 6, 8] x) => (float[4, 48] y) { y = Reshape(x, sizes) }"
    result = whole(opgrid, "tpu-mlir@1.31:bm1688+int8", graph, sizes=np.array([4, 48]))
    assert (result["verdict"], "estimated_us" in result["measures"]) == ("pass", False)


def test_a_bundle_for_a_small_chip_holds_a_cvimodel(opgrid):
    between(opgrid, f"{CV}+bf16", "Relu(a)")
    opgrid.run("fix", "model.onnx", "-t", f"{CV}+bf16", "--bundle", "out", status=0)
    assert (opgrid.folder / "out/model.cvimodel").read_bytes().startswith(b"CviModel")
