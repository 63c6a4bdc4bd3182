"""The real onnx2tf, LiteRT and Vela: `tests/run e2e -m all_vendors`."""

import numpy as np
import onnx
import pytest
import yaml

from support.cases import floats, model_from
from support.program import ROOT
from support.vendors import between, on_cpu, on_samples, whole

pytestmark = pytest.mark.all_vendors

LITERT, VELA = "litert@2.1.2", "vela@5.2.0:ethos-u55-128"
TARGETS = yaml.safe_load((ROOT / "deploy/toolchains/vela-5.2.0.yaml").read_text())["targets"]


@pytest.mark.parametrize(
    ("toolchain", "least", "most"), [(LITERT, 0, 1e-5), (f"{LITERT}+int8", 3e-3, 0.1)]
)
def test_it_computes_in_the_precision_of_its_variant(opgrid, toolchain, least, most):
    result = between(opgrid, toolchain, "Relu(a)")
    assert (result["verdict"], result["evidence"]) == ("pass", "executed")
    assert least <= result["measures"]["error"] < most
    assert result["measures"]["measured_us"] > 0


@pytest.mark.parametrize("toolchain", [LITERT, VELA])
@pytest.mark.parametrize("shape", ["1, 4, 4, 4", "1, 4, 6, 8", "2, 4, 6, 8"])
def test_each_tensor_is_passed_in_its_own_layout(opgrid, toolchain, shape):
    # onnx2tf gives the first output with its channels last, and the second as it is.
    graph = f"""(float[{shape}] x) => (float[{shape}] y, float[{shape}] z) {{
        y = Conv(x, w)
        z = Softmax(x)
    }}"""
    assert whole(opgrid, toolchain, graph, w=floats(4, 4, 1, 1))["verdict"] in ("pass", "fallback")


def test_a_fallback_names_only_the_models_node_and_cuts_the_model(opgrid):
    result = between(opgrid, VELA, "Sin(a)")
    assert on_cpu(result) == [("middle", "Sin")]
    assert result["on_cpu"][0]["reason"].startswith("Vela refuses its Sin: ")
    assert result["measures"]["npu_partitions"] == 2


def test_a_channel_shuffle_on_the_cpu_is_not_taken_for_the_conv_after_it(opgrid):
    graph = """(float[1, 8, 6, 10] x) => (float[1, 8, 6, 10] y) {
        [before] c = Conv(x, w)
        [part] r = Reshape(c, parted)
        [shuffle] t = Transpose<perm = [0, 2, 1, 3, 4]>(r)
        [join] j = Reshape(t, joined)
        [after] y = Conv(j, w)
    }"""
    shapes = {"parted": np.array([1, 2, 4, 6, 10]), "joined": np.array([1, 8, 6, 10])}
    result = whole(opgrid, VELA, graph, w=floats(8, 8, 1, 1), **shapes)
    assert on_cpu(result) == [("join", "Reshape")]


def test_an_operator_without_a_reference_kernel_is_a_fallback(opgrid):
    graph = "(float[1, 8] x) => (float[1, 8] y) { [it] y = Round(x) }"
    np.save(opgrid.folder / "x.npy", np.arange(8, dtype=np.float32).reshape(1, 8) + 0.1)
    assert on_cpu(whole(opgrid, VELA, graph, "--input", "x=x.npy")) == [("it", "Round")]


def test_a_sum_is_not_left_to_the_reference_kernel(opgrid):
    graph = "(float[1, 64, 16] x) => (float[1, 16] y) { y = ReduceSum<keepdims = 0>(x, axes) }"
    assert whole(opgrid, VELA, graph, axes=np.array([1]))["verdict"] == "pass"


def test_an_output_that_is_computed_in_floats_is_found(opgrid):
    graph = "(float[1, 4, 6, 8] x) => (float[1, 4, 6, 8] y) { y = HardSigmoid(x) }"
    assert whole(opgrid, f"{LITERT}+int8", graph)["verdict"] == "pass"


def test_an_input_is_not_taken_for_the_row_of_another(opgrid):
    graph = "(float[1, 4, 4, 4] x, float[4] x_row) => (float[1, 4, 4, 4] y) { y = Sub(x, x_row) }"
    assert whole(opgrid, LITERT, graph)["verdict"] == "pass"


@pytest.mark.parametrize("toolchain", [f"{LITERT}+int8", VELA])
def test_a_matrix_product_is_quantised_as_the_kernels_need(opgrid, toolchain):
    graph = "(float[1, 2, 8] x) => (float[1, 2, 5] y) { y = MatMul(x, w) }"
    assert whole(opgrid, toolchain, graph, w=floats(8, 5))["verdict"] == "pass"


def test_a_product_of_integers_is_not_quantised_again(opgrid):
    graph = "(uint8[6, 12] x) => (int32[6, 5] y) { y = MatMulInteger(x, w) }"
    weights = np.arange(-30, 30, dtype=np.int8).reshape(12, 5)
    assert whole(opgrid, VELA, graph, w=weights)["verdict"] == "fallback"


@pytest.mark.parametrize(
    ("tool", "graph"),
    [
        ("onnx2tf", "(float[1, 3, 5, 5] x) => (float[1, 3] y) { y = Det(x) }"),
        (
            "AI Edge Quantizer",
            """(float[1, 4, 8, 8] x) => (float[1, 4, 4, 4] y) {
                y = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(x)
            }""",
        ),
        (
            "Vela",
            """(float[1, 4, 2, 3] x, bool[1, 4, 2, 3] c) => (float[1, 4, 2, 3] y) {
                t = Conv(x, w)
                y = Where(c, t, x)
            }""",
        ),
    ],
)
def test_a_refusal_names_its_tool(opgrid, tool, graph):
    result = whole(opgrid, VELA, graph, w=floats(4, 4, 1, 1), status=1)
    assert result["message"].startswith(f"{tool}: ")


def test_a_mismatch_says_that_vela_has_no_part_in_it(opgrid):
    graph = "(float[1, 4, 6, 8] x) => (float[1, 4, 6, 8] y) { y = Conv(x, w) }"
    np.save(opgrid.folder / "x.npy", floats(1, 4, 6, 8))
    flags = "--input", "x=x.npy", "--max-error", "0.0001"
    result = whole(opgrid, VELA, graph, *flags, w=floats(4, 4, 1, 1), status=1)
    assert result["verdict"] == "mismatch"
    assert "Vela has no part in them" in result["warnings"][0]


def test_every_configuration_gives_its_own_estimate(opgrid):
    graph = "(float[1, 64, 32, 32] x) => (float[1, 64, 32, 32] y) { [conv] y = Conv(x, w) }"
    onnx.save(model_from(graph, w=floats(64, 64, 1, 1)), opgrid.folder / "model.onnx")
    flags = [f"-t{target}" for target in TARGETS]
    (model,) = opgrid.submit("model.onnx", *flags, "--only", "models", status=0).report["models"]
    results = [model["results"][f"vela@5.2.0:{target}"] for target in TARGETS]
    assert {each["verdict"] for each in results} == {"pass"}
    assert all("conv" in [layer["node"] for layer in each["layers"]] for each in results)
    u55 = [each["measures"]["estimated_cycles"] for each in results[:4]]
    assert u55[0] > u55[1] > u55[2] > u55[3]


def test_samples_calibrate_the_quantiser(opgrid):
    result = on_samples(opgrid, VELA)
    assert (result["verdict"], result["samples"]["calibrated"]) == ("pass", 2)
