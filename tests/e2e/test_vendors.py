"""A small sample on the real RKNN and Horizon tools, which are installed on first use."""

import os
import sys

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from

RKNN = "rknn@2.3.2:rk3588"
HORIZON = "horizon@1.24.3:bayes-e"

SECOND_HALF = """(float[1, 32, 4, 6] x) => (float[1, 4, 4, 6] y) {
    unused, half = Split<axis = 1>(x)
    y = Conv<kernel_shape = [1, 1]>(half, w)
}"""


def save(opgrid, name, graph, opset=11, **weights):
    model = model_from(graph, opset, **weights)
    model.ir_version = 7 if opset < 15 else 9
    for position, node in enumerate(model.graph.node):
        node.name = f"/{position}/{node.op_type}"
    onnx.save(model, opgrid.folder / f"{name}.onnx")
    return f"{name}.onnx"


def submit(opgrid, toolchain, *models):
    """Returns the results by operator, and those of whole models by file name."""
    report = opgrid.submit(*models, "-t", toolchain, "--no-reduce", "--jobs", "1", status=1).report
    return {
        entry.get("op") or entry["name"]: entry["results"][toolchain]
        for entry in report["cases"] + report["models"]
    }


def verdicts(results):
    return {name: result["verdict"] for name, result in results.items()}


@pytest.mark.parametrize("toolchain", [RKNN, f"{RKNN}+int8"])
def test_rknn_places_refuses_and_simulates(opgrid, toolchain):
    results = submit(
        opgrid,
        toolchain,
        # Situation: a Split of which only the second output is used. This release copes.
        save(opgrid, "split", SECOND_HALF, w=floats(4, 16, 1, 1)),
        # The toolkit surrounds a 2-D Add with Reshapes on the CPU, and drops the unused input.
        save(
            opgrid,
            "flat",
            """(float[n, 5] a, float[2] unused, float[n, 5] b) => (float[n, 5] y) {
                y = Add(a, b)
            }""",
        ),
        save(opgrid, "sine", "(float[1, 3, 4, 6] x) => (float[1, 3, 4, 6] y) { y = Sin(x) }"),
        save(opgrid, "search", "(float[1, 8] x) => (int64[2, n] y) { y = NonZero(x) }"),
        # The build finishes and the simulator is right, but no board could run it.
        save(opgrid, "sign", "(float[1, 3, 4, 6] x) => (float[1, 3, 4, 6] y) { y = Sign(x) }"),
    )
    assert verdicts(results) == {
        **dict.fromkeys(["split.onnx", "Split", "Conv", "flat.onnx", "Add"], "pass"),
        **dict.fromkeys(["sine.onnx", "Sin"], "fallback"),
        **dict.fromkeys(["search.onnx", "NonZero", "sign.onnx", "Sign"], "unsupported"),
    }
    assert results["Conv"]["evidence"] == "simulated"
    assert [entry["node"] for entry in results["sine.onnx"]["on_cpu"]] == ["/0/Sin"]
    assert "need to be constant" in results["NonZero"]["message"]
    assert "No lowering found for: /0/Sign" in results["sign.onnx"]["message"]


def test_horizon_places_refuses_and_simulates(opgrid):
    between_convolutions = """(float[1, 8, 2, 4] x) => (float[1, 8, 2, 4] y) {{
        before = Conv(x, w)
        after = {}
        y = Conv(after, w)
    }}"""
    w = floats(8, 8, 1, 1)
    scatter = {"at": np.array([[0, 1]]), "values": floats(1, 2, 4)}
    results = submit(
        opgrid,
        HORIZON,
        save(
            opgrid,
            "lone",
            "(float[1, 4, 2] x) => (float[1, 2, 4] y) { y = Transpose<perm = [0, 2, 1]>(x) }",
        ),
        save(opgrid, "hard", between_convolutions.format("Hardmax<axis = 3>(before)"), w=w),
        save(
            opgrid,
            "scatter",
            between_convolutions.format("ScatterND(before, at, values)"),
            w=w,
            **scatter,
        ),
    )
    assert (results["Conv"]["verdict"], results["Conv"]["evidence"]) == ("pass", "simulated")
    assert results["scatter.onnx"]["verdict"] == "fallback"
    assert [entry["node"] for entry in results["scatter.onnx"]["on_cpu"]] == ["/1/ScatterND"]

    # Situation: a tiny model is refused for having nothing to accelerate, which says nothing
    # about its operator, while a real model is refused for the operator itself.
    assert results["lone.onnx"]["verdict"] == "unsupported"
    assert "no node can execute on BPU" in results["lone.onnx"]["message"]
    assert results["hard.onnx"]["verdict"] == "unsupported"
    assert results["hard.onnx"]["message"] == "HorizonRT not support these cpu operators: Hardmax"
    wrapped = {name: result for name, result in results.items() if result["via"] == "wrapped"}
    assert verdicts(wrapped) == {
        "Transpose": "pass",
        "ScatterND": "fallback",
        "Hardmax": "unsupported",
    }


# rknn-toolkit 1.x cannot be installed, and no release that can still fails this way. This stand-in
# ends as a user's log of 1.4.0 did, so it tests the recipe and the cases, but not the tool.
FIRST_TOOLKIT = """
import onnx

class RKNN:
    def __init__(self, verbose): pass
    def config(self, target_platform): pass
    def export_rknn(self, path): return 0

    def load_onnx(self, model):
        self.graph = onnx.load(model).graph
        return 0

    def build(self, do_quantization):
        used = {name for node in self.graph.node for name in node.input}
        used.update(output.name for output in self.graph.output)
        for node in self.graph.node:
            print(f"D Process {node.name} ...")
            if node.op_type == "Split" and node.output[0] not in used:
                print("E Catch exception when building RKNN model!")
                print("E AttributeError: 'NoneType' object has no attribute 'shape'")
                return -1
        return 0
"""


def test_a_bare_attribute_error_is_traced_to_the_split(opgrid):
    package = opgrid.folder / "site" / "rknn"
    package.mkdir(parents=True)
    (package / "api.py").write_text(FIRST_TOOLKIT)
    opgrid.environment["PYTHONPATH"] = str(package.parent)
    opgrid.environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]

    model = save(opgrid, "split", SECOND_HALF, w=floats(4, 16, 1, 1))
    results = submit(opgrid, "rknn@1.7.5:rv1126", model)
    assert verdicts(results) == {"split.onnx": "crash", "Split": "crash", "Conv": "pass"}
    assert "AttributeError" in results["Split"]["message"]
