"""With no model, a quick survey finds the faults of one operator in tests/models/faults."""

import pytest

from support.program import Opgrid
from support.surveys import case_with, survey, texts_of

OLD, NEW = "opencv@4.6.0", "opencv@4.13.0"
RKNN = "rknn@2.3.2:rk3588"


@pytest.fixture(scope="module")
def on_opencv(tmp_path_factory):
    opgrid = Opgrid(tmp_path_factory.mktemp("opencv"))
    ops = "AveragePool,Conv,Gemm,Softmax,Tile"
    return survey(opgrid, "-t", OLD, "-t", NEW, "--ops", ops, status=1).report


@pytest.mark.parametrize(
    ("op", "choices", "old", "new"),
    [
        ("Softmax", {"defaults": "left out"}, "mismatch", "pass"),
        ("Softmax", {"axis": "1", "opset": "11"}, "mismatch", "mismatch"),
        ("Gemm", {"transB": "0"}, "unsupported", "pass"),
        ("Tile", {"along": "the rows"}, "unsupported", "mismatch"),
        ("Conv", {"group": "depthwise", "width": "1"}, "pass", "mismatch"),
        ("AveragePool", {}, "mismatch", "mismatch"),
        ("AveragePool", {"producer": "none"}, "pass", "pass"),
    ],
)
def test_opencv(on_opencv, op, choices, old, new):
    results = case_with(on_opencv, op, **choices)["results"]
    assert (results[OLD]["verdict"], results[NEW]["verdict"]) == (old, new)


@pytest.mark.parametrize("runtime", ["onnxruntime@1.15.1", "onnxruntime@1.26.0"])
def test_onnx_runtime(opgrid, runtime):
    report = survey(opgrid, "-t", runtime, "--ops", "AveragePool", status=1).report
    assert texts_of(report, "AveragePool", runtime)[0] == (
        "wrong with ceil_mode 1 and with count_include_pad 1 together; works with each alone"
    )


def test_rknn(opgrid):
    report = survey(opgrid, "-t", RKNN, "--ops", "CumSum,LayerNormalization", status=1).report
    assert texts_of(report, "CumSum", RKNN)[0].startswith("wrong with a negative axis (-1); works")
    assert texts_of(report, "LayerNormalization", RKNN)[0] == (
        "crashes with defaults left out; works with defaults written"
    )
