"""Public models on every vendor's tool: `tests/run e2e -m all_vendors`."""

from collections import Counter

import onnx
import pytest

from support.cases import model_from

TOOLCHAINS = [
    "rknn@2.3.2:rk3588",
    "rknn@2.3.2:rk3588+int8",
    "rknn@2.5.0:rk3588",
    "horizon@1.24.3:bayes-e",
    "openvino@2024.6.0",
    "openvino@2026.4.1",
    "ncnn@1.0.20261020",
    "mnn@3.6.1",
    "nncase@2.11.0:k230",
    "opencv@5.0.0",
    "qnn@2.5.0:sm8550",
    "qnn@2.6.0:sm8550",
    "qnn@2.7.0:sm8550",
    "tpu-mlir@1.30.2:bm1684x",
    "tpu-mlir@1.31:bm1684x",
    "tpu-mlir@1.31:cv181x+int8",
    "litert@2.1.2",
    "vela@5.2.0:ethos-u55-128",
    "iree@3.13.0",
    "tvm@0.27.0",
]


def submit(opgrid, public_models, toolchain, *names):
    """Returns each case's operator and verdict, and the whole models' results."""
    models = [public_models / f"{name}.onnx" for name in names]
    report = opgrid.submit(*models, "-t", toolchain, "--no-reduce").report
    cases = [(case["op"], case["results"][toolchain]["verdict"]) for case in report["cases"]]
    return cases, [model["results"][toolchain] for model in report["models"]]


@pytest.mark.all_vendors
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_gives_a_full_matrix(opgrid, public_models, toolchain):
    cases, (dtln, fastestdet) = submit(opgrid, public_models, toolchain, "dtln1", "fastestdet")
    counts = Counter(verdict for _, verdict in cases)
    print(toolchain, dict(counts))

    assert counts["error"] == 0
    assert "error" not in (dtln["verdict"], fastestdet["verdict"])
    if not toolchain.startswith(("openvino", "ncnn", "mnn", "nncase", "opencv")):
        assert counts["inconclusive"] < len(cases) / 10
    # Every one of these tools is known to run this network's convolutions.
    assert {verdict for op, verdict in cases if op == "Conv"} == {"pass"}
    if toolchain.startswith("rknn@2.5.0"):
        # This release fails in fuse_pad_into_avgpool, which no lone operator sets off.
        assert fastestdet["verdict"] == "crash"
        assert "assignment destination is read-only" in fastestdet["message"]
    elif toolchain.startswith("vela"):
        # The quantiser fails on the constant with which a MaxPool is padded.
        assert fastestdet["message"].startswith("AI Edge Quantizer: Ranks of scales")
    elif toolchain.endswith("cv181x+int8"):
        assert "the inputs are only noise" in fastestdet["message"]
    else:
        assert fastestdet["verdict"] in ("pass", "fallback")


@pytest.mark.all_vendors
def test_rknn_runs_a_streaming_model_partly_on_the_cpu(opgrid, public_models):
    cases, (whole,) = submit(opgrid, public_models, "rknn@2.3.2:rk3588", "gtcrn")
    assert Counter(verdict for _, verdict in cases) == {"pass": 133, "fallback": 22}
    assert whole["verdict"] == "fallback"


@pytest.mark.all_vendors
def test_nncase_is_asked_for_its_placement_after_its_last_pass(opgrid):
    graph = """(float[1, 1, 128] a, float[1, 1, 128] b) => (float[1, 2, 128] y) {
        joined = Concat<axis = 1>(a, b)
        y = Sin(joined)
    }"""
    onnx.save(model_from(graph), opgrid.folder / "model.onnx")
    toolchain = "nncase@2.11.0:k230"
    cases = opgrid.submit("model.onnx", "-t", toolchain, status=0).report["cases"]
    verdicts = {case["op"]: case["results"][toolchain]["verdict"] for case in cases}
    assert verdicts == {"Concat": "pass", "Sin": "fallback"}


@pytest.mark.all_vendors
def test_nncase_names_the_models_nodes_even_where_its_dump_fails(opgrid):
    # With a dump, the compiler aborts on Erf. Without one, as its users run it, it does not.
    graph = "(float[1, 4, 2, 3] x) => (float[1, 4, 2, 3] y) { t = Sin(x) y = Erf(t) }"
    model = model_from(graph)
    model.graph.node[0].name, model.graph.node[1].name = "wave", "bend"
    onnx.save(model, opgrid.folder / "model.onnx")
    toolchain = "nncase@2.11.0:k230"
    (whole,) = opgrid.submit("model.onnx", "-t", toolchain, status=0).report["models"]
    on_cpu = whole["results"][toolchain]["on_cpu"]
    assert [(entry["node"], entry["op"]) for entry in on_cpu] == [("wave", "Sin"), ("bend", "Erf")]
