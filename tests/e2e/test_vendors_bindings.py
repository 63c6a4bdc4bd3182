"""No finding comes from how an adapter passes tensors to its tool, on the real tools."""

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from

X, Y = "float[1, 4, 2, 3] x", "float[1, 4, 2, 3] y"
CONV = "Conv<kernel_shape = [1, 1]>"
CONSTANTS = {
    "w": floats(4, 4, 1, 1),
    "like": floats(1, 4, 2, 3),
    "table": floats(16, 8),
    "dense": floats(8, 8),
    "stored": (floats(4, 4, 1, 1) * 100).astype(np.int8),
    "step": np.float32(0.01),
    "nothing": np.float32(0),
    "middle": np.uint8(128),
    "zero": np.int8(0),
}
KINDS = {
    "uint8_output": f"({X}) => (uint8[1, 4, 2, 3] y) {{ y = QuantizeLinear(x, step, middle) }}",
    "int8_output": f"({X}) => (int8[1, 4, 2, 3] y) {{ y = QuantizeLinear(x, step, zero) }}",
    "uint8_input": f"(uint8[1, 4, 2, 3] x) => ({Y}) {{ y = DequantizeLinear(x, step, middle) }}",
    "int8_input": f"(int8[1, 4, 2, 3] x) => ({Y}) {{ y = DequantizeLinear(x, step, zero) }}",
    "int8_throughout": """(int8[1, 4, 2, 3] x) => (int8[1, 4, 3, 2] y) {
        y = Transpose<perm = [0, 1, 3, 2]>(x)
    }""",
    "int64_input": """(int64[1, 6] ids) => (float[1, 6, 8] y) {
        rows = Gather(table, ids)
        y = MatMul(rows, dense)
    }""",
    "bool_input": f"({X}, bool[1, 4, 2, 3] c) => ({Y}) {{ t = {CONV}(x, w) y = Where(c, t, x) }}",
    "empty_input": f"({X}, float[1, 0, 2, 3] e) => ({Y}) {{ y = Concat<axis = 1>(x, e) }}",
    "scalar_input": f"({X}, float k) => ({Y}) {{ t = Add(x, k) y = {CONV}(t, w) }}",
    "unused_input": f"(float[2] unused, {X}) => ({Y}) {{ y = {CONV}(x, w) }}",
    "no_input": "() => (float[4, 4, 1, 1] y) { y = DequantizeLinear(stored, step, zero) }",
    "random": f"() => ({Y}) {{ y = RandomNormalLike(like) }}",
}
QUANTISED = ["uint8_output", "int8_output", "uint8_input", "int8_input"]
NO_INPUT = ["no_input", "random"]

#: For each toolchain: the kinds that its binding cannot take, and those that the tool itself lacks.
LIMITS = {
    "rknn@2.3.2:rk3588": (["int8_throughout", "empty_input", *NO_INPUT], []),
    "horizon@1.24.3:bayes-e": (
        ["empty_input", "unused_input", *NO_INPUT],
        [*QUANTISED, "bool_input"],
    ),
    "opencv@4.13.0": (["empty_input", "unused_input", "no_input"], ["random"]),
    "onnxruntime@1.26.0": ([], []),
    "rknn@2.3.2:rk3588+int8": (["empty_input", *NO_INPUT], ["int8_throughout"]),
    "rknn@2.5.0:rk3588": (["int8_throughout", "empty_input", "no_input"], ["random"]),
    "opencv@5.0.0": (["empty_input"], []),
    "openvino@2026.4.1": ([], []),
    "mnn@3.6.1": (["uint8_input", "int8_input", "int8_throughout", *NO_INPUT], []),
    "ncnn@1.0.20261020": (
        ["int8_throughout", "bool_input", "empty_input"],
        [*QUANTISED, *NO_INPUT],
    ),
    "nncase@2.11.0:k230": (NO_INPUT, []),
    "tpu-mlir@1.31:bm1684x": (["empty_input", *NO_INPUT], QUANTISED),
    "tpu-mlir@1.31:cv181x+int8": (["int8_throughout", "empty_input", *NO_INPUT], QUANTISED),
    "litert@2.1.2": (["uint8_input", "int8_input", "empty_input", *NO_INPUT], []),
    "vela@5.2.0:ethos-u55-128": (
        ["uint8_input", "int8_input", "empty_input", *NO_INPUT],
        ["bool_input"],
    ),
    "iree@3.13.0": ([], []),
    "tvm@0.27.0": ([], ["random"]),
}
# Each of these costs a build of its own, so the default run takes only one of a sort.
QUICK = ["uint8_output", "int64_input", "empty_input", "scalar_input", "no_input"]
RUNS = [
    *(pytest.param(toolchain, QUICK, id=f"{toolchain}-quick") for toolchain in list(LIMITS)[:4]),
    *(
        pytest.param(toolchain, list(KINDS), id=toolchain, marks=pytest.mark.all_vendors)
        for toolchain in LIMITS
    ),
]


def save(opgrid, kind):
    model = model_from(KINDS[kind], 11)
    used = {name for node in model.graph.node for name in node.input}
    model = model_from(KINDS[kind], 11, **{k: v for k, v in CONSTANTS.items() if k in used})
    model.ir_version = 7
    for position, node in enumerate(model.graph.node):
        node.name = f"/{position}/{node.op_type}"
    onnx.save(model, opgrid.folder / f"{kind}.onnx")
    return f"{kind}.onnx"


def outcome(result):
    if result["verdict"] in ("pass", "fallback"):
        return "not compared" if result["evidence"] == "compiled" else "right"
    return "fails" if result["verdict"] in ("unsupported", "crash") else result["verdict"]


@pytest.mark.parametrize(("toolchain", "kinds"), RUNS)
def test_a_model_is_right_unless_its_binding_or_its_tool_has_a_limit(opgrid, toolchain, kinds):
    models = [save(opgrid, kind) for kind in kinds]
    report = opgrid.submit(*models, "-t", toolchain, "--no-reduce", "--jobs", "1").report
    results = {
        model["name"].removesuffix(".onnx"): model["results"][toolchain]
        for model in report["models"]
    }

    binding, tool = LIMITS[toolchain]
    limits = {**dict.fromkeys(binding, "inconclusive"), **dict.fromkeys(tool, "fails")}
    assert {kind: outcome(results[kind]) for kind in kinds} == {
        kind: limits.get(kind, "right") for kind in kinds
    }, {kind: result.get("message") for kind, result in results.items()}


@pytest.mark.all_vendors
def test_mnn_is_not_blamed_for_a_sequence_that_the_cut_makes_an_output(opgrid):
    graph = """(float[2, 3, 4] x) => (float[1, 3, 4] y) {
        parts = SplitToSequence(x)
        y = SequenceAt(parts, at)
    }"""
    onnx.save(model_from(graph, at=np.int64(1)), opgrid.folder / "model.onnx")
    toolchain = "mnn@3.6.1"
    report = opgrid.submit("model.onnx", "-t", toolchain, "--no-reduce", "--jobs", 1).report
    results = {case["op"]: case["results"][toolchain] for case in report["cases"]}
    assert report["models"][0]["results"][toolchain]["verdict"] == "pass"
    assert results["SplitToSequence"]["verdict"] == "inconclusive"
    assert "a sequence as a flat tensor" in results["SplitToSequence"]["message"]
