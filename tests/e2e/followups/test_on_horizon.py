"""The follow-ups on the real hb_mapper, which needs every one of them."""

import numpy as np

from support.cases import floats
from support.npu import save_model
from support.tools import results_by_op

HORIZON = "horizon@1.24.3:bayes-e"
MODEL = """(float[4, 6, 8] x, float[1, 4, 8, 8] u, float[1, 4, 8, 8] v)
    => (float[2, 6, 8] part, float[1, 4, 8, 8] chosen, float[1, 4, 8, 8] ratio) {
    part = Slice(x, starts, ends, axes)
    larger = Greater(u, v)
    chosen = Where(larger, u, v)
    ratio = Div(u, v)
}"""


def test_no_correct_operator_is_a_finding(opgrid):
    model = save_model(opgrid.folder, MODEL, 13, starts=[1], ends=[3], axes=[0])
    np.save(opgrid.folder / "v.npy", floats(1, 4, 8, 8))
    report = opgrid.submit(model, "--input", "v=v.npy", "-t", HORIZON, "--no-reduce").report

    results = results_by_op(report, HORIZON)
    assert (results["Slice"]["verdict"], results["Slice"]["via"]) == ("pass", "wrapped")
    assert "opset" in results["Slice"]["as_written"]["message"]
    assert (results["Greater"]["verdict"], results["Greater"]["via"]) == ("fallback", "wrapped")
    assert "it fails alone, but works" in results["Where"]["message"]
    assert "to int8 explains" in results["Div"]["message"]
    assert report["models"][0]["results"][HORIZON]["verdict"] == "unsupported"
