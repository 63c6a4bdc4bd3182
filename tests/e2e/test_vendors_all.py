"""Two public models on every vendor's tool: `tests/run e2e -m all_vendors`."""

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
]


@pytest.mark.all_vendors
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_gives_a_full_matrix(opgrid, reference_models, toolchain):
    models = [reference_models / "models" / name for name in ("dtln1.onnx", "fastestdet.onnx")]
    report = opgrid.submit(*models, "-t", toolchain, "--no-reduce").report
    results = [(case["op"], case["results"][toolchain]) for case in report["cases"]]
    counts = Counter(result["verdict"] for _, result in results)
    print(toolchain, dict(counts))

    assert counts["error"] == 0
    assert counts["inconclusive"] < len(results) / 10
    # Every one of these tools is known to run this network's convolutions.
    assert {result["verdict"] for op, result in results if op == "Conv"} == {"pass"}
    assert report["models"][1]["results"][toolchain]["verdict"] in ("pass", "fallback")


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
