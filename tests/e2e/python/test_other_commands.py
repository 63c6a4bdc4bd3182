"""fix, survey, diff and stored runs, from Python."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import opgrid
from support.program import PROGRAM
from support.tools import ONLY_TANH, write_chain, write_command

OPENCV = "opencv@4.13.0"


def test_fix_gives_a_model_and_a_bundle_that_compute_the_same(tmp_path):
    model = onnx.load(opgrid.EXAMPLES / "denoiser.onnx")
    fixed = opgrid.fix(model, OPENCV, output="-fixed.onnx", bundle="-out")
    assert fixed.state == "fixed"
    assert fixed.works
    assert (fixed.output, fixed.bundle) == (tmp_path / "-fixed.onnx", tmp_path / "-out")
    assert pd.DataFrame(fixed.changes).nodes.tolist() == [["context"]]
    opgrid.assert_works(fixed.output, OPENCV)

    os.chdir("/")
    inputs = {"spectrum": np.random.default_rng(0).random((1, 1, 16, 32), np.float32)}
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)
    np.testing.assert_allclose(fixed.run_bundle(inputs)["cleaned"], expected, atol=1e-5)
    with pytest.raises(opgrid.Error, match="spectrum"):
        fixed.run_bundle({"other": inputs["spectrum"]})


def test_a_model_that_cannot_be_fixed_is_a_result(tmp_path):
    tool = write_command(tmp_path, '! grep -q Det "$1"')
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 13]> g (float[9, 9] x) => (float y) { y = Det(x) }'
    )
    fixed = opgrid.fix(model, tool, output="fixed.onnx", budget=10)
    assert (fixed.state, fixed.output, fixed.bundle) == ("not_fixed", None, None)
    assert not Path("fixed.onnx").exists()
    with pytest.raises(opgrid.InputError, match="no bundle"):
        fixed.run_bundle({})


def test_a_survey_has_a_row_for_each_operator(tmp_path):
    tool = write_command(tmp_path, f"! {{ {ONLY_TANH}; }}")
    table = pd.DataFrame(opgrid.survey(tool, ops=["Relu", "Tanh"]).operators).set_index("op")
    assert table.state.to_dict() == {"Relu": "works", "Tanh": "fails"}
    assert table.limits.map(bool).to_dict() == {"Relu": False, "Tanh": True}
    with pytest.raises(opgrid.InputError, match="ops is empty"):
        opgrid.survey(tool, ops=[])


def test_stored_runs_are_listed_opened_and_compared(tmp_path):
    assert opgrid.runs() == []
    model = write_chain(tmp_path)
    old = opgrid.submit(model, write_command(tmp_path, "true"))
    tool = write_command(tmp_path, f"if {ONLY_TANH}; then echo 'no Tanh here'; exit 1; fi")
    new = opgrid.submit(model, tool, baseline=old)

    listed = opgrid.runs()
    assert [(row["run"], row["regressions"]) for row in listed] == [(new.run, 1), (old.run, None)]
    assert (listed[0]["models"], listed[0]["toolchains"]) == (["chain.onnx"], ["tool@1"])
    printed = subprocess.check_output([PROGRAM, "runs", "--limit", "1", "--json"])
    assert json.loads(printed) == {"format": 1, "runs": opgrid.runs(1)}
    assert opgrid.report(old.run).json == old.json
    assert "no Tanh here" in opgrid.log("last", "Tanh", "tool@1")
    with pytest.raises(opgrid.InputError, match="0123456789ab"):
        opgrid.report("0123456789ab")

    old.save("-old.json")
    changes = opgrid.diff("-old.json", new)
    assert changes.status == "failing"
    assert pd.DataFrame(changes.changes)[["change", "op", "old", "new"]].values.tolist() == [
        ["regression", "Tanh", "pass", "unsupported"]
    ]
    assert opgrid.diff(new, old, from_="tool@1").status == "clean"
