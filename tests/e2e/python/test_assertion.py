"""assert_works passes only for a model that was shown to work."""

import subprocess
import sys
from pathlib import Path

import pytest

import opgrid
from support.cases import model_from
from support.tools import write_adapter, write_chain, write_command

RUNTIME = "onnxruntime@1.26.0"
USERS_TESTS = """
import opgrid

def test_good():
    opgrid.assert_works(opgrid.EXAMPLES / "classifier.onnx", "opencv@4.13.0")

def test_bad():
    opgrid.assert_works(opgrid.EXAMPLES / "denoiser.onnx", "opencv@4.13.0")
"""


def test_a_users_pytest_shows_the_matrix_even_with_assertions_off():
    Path("test_export.py").write_text(USERS_TESTS)
    command = [sys.executable, "-O", "-m", "pytest", "test_export.py"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=900).stdout
    assert "1 failed, 1 passed" in output
    assert "denoiser.onnx on opencv@4.13.0: unsupported" in output
    assert "dilations is [2, 1]" in output
    assert "_commands.py" not in output


def test_a_toolchain_that_only_compiles_proves_nothing(tmp_path):
    with pytest.raises(AssertionError, match="works: unchecked"):
        opgrid.assert_works(write_chain(tmp_path), write_command(tmp_path, "true"))


def test_a_model_that_cannot_be_judged_fails():
    invalid = model_from("(float[2] x) => (float[2] y) { v = Relu(x) y = NoSuchOperator(v) }")
    with pytest.raises(AssertionError, match="works: unknown"):
        opgrid.assert_works(invalid, RUNTIME)


def test_an_incomplete_run_fails(tmp_path):
    Path("broken.onnx").write_text("no model")
    with pytest.raises(AssertionError, match=r"incomplete: broken\.onnx"):
        opgrid.assert_works([write_chain(tmp_path), "broken.onnx"], RUNTIME)


def test_a_baseline_does_not_excuse_a_broken_model(tmp_path):
    model = write_chain(tmp_path, ops=["Neg"])
    tool = write_adapter(tmp_path, "y = y + (op == 'Neg')")
    before = opgrid.submit(model, tool)
    assert opgrid.submit(model, tool, baseline=before).status == "clean"
    with pytest.raises(AssertionError, match="mismatch"):
        opgrid.assert_works(model, tool, baseline=before)


def test_a_wrong_operator_fails_unless_only_models_are_asked_for(tmp_path):
    model = write_chain(tmp_path, ops=["Neg", "Tanh"])
    tool = write_adapter(tmp_path, "y = y + (op == 'Tanh')")
    with pytest.raises(AssertionError, match="Tanh: mismatch"):
        opgrid.assert_works(model, tool, no_reduce=True)
    assert opgrid.assert_works(model, tool, only="models").works


def test_a_run_without_models_fails():
    Path("suite.yaml").write_text("name: empty\nsurvey: {ops: [Neg]}\n")
    with pytest.raises(AssertionError, match="no model"):
        opgrid.assert_works(toolchains=RUNTIME, suite="suite.yaml")
