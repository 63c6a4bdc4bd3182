"""Whom the vendors' adapters blame for a failure, with a stand-in in the tool's process.

What the stand-ins raise and print is not recorded: these are the words of Python and C++.
"""

import os
import signal
from types import SimpleNamespace

import numpy as np
import pytest

import horizon_adapter
import mnn_adapter
import ncnn_adapter
import nncase_adapter
import rknn_adapter
from opgrid_adapter import Case, InconclusiveError, Isolated
from opgrid_adapter.verdicts import VerdictError

CASE = Case({"folder": ".", "model": "m.onnx", "inputs": [], "outputs": []}, lambda stage: None)
RUNS = {
    "horizon": horizon_adapter._simulate,
    "mnn": lambda tool: mnn_adapter._run(tool, []),
    "ncnn": lambda tool: ncnn_adapter._call(tool, [], "run"),
    "nncase": lambda tool: nncase_adapter._step(tool, CASE, "run", "simulate"),
    "rknn": lambda tool: rknn_adapter._call(tool, "run"),
}


def verdict_of(adapter, behaviour):
    stand_in = SimpleNamespace(run=behaviour, simulate=behaviour)
    with Isolated(lambda: stand_in) as tool, pytest.raises(VerdictError) as raised:
        RUNS[adapter](tool)
    return raised.value.verdict


def raising(error):
    def behaviour(*_):
        raise error

    return behaviour


def dying(last_words):
    def behaviour(*_):
        os.write(2, last_words.encode())
        os.kill(os.getpid(), signal.SIGTERM)

    return behaviour


@pytest.mark.parametrize("adapter", ["horizon", "mnn", "ncnn", "nncase"])
@pytest.mark.parametrize("kind", [TypeError, ValueError, RuntimeError])
def test_an_exception_while_passing_tensors_is_inconclusive(adapter, kind):
    assert verdict_of(adapter, raising(kind("only dims <=4 support now"))) == "inconclusive"


def test_the_runtimes_own_refusals_are_unsupported():
    refuse = raising(RuntimeError("Not supported"))
    assert verdict_of("mnn", lambda inputs: []) == "unsupported"
    assert verdict_of("ncnn", lambda: ncnn_adapter._check("extract", -1)) == "unsupported"
    assert verdict_of("nncase", lambda: nncase_adapter._may_refuse(refuse)) == "unsupported"
    assert verdict_of("rknn", lambda: -1) == "unsupported"


@pytest.mark.parametrize("adapter", RUNS)
def test_a_death_is_a_crash_unless_the_board_would_run_something_else(adapter):
    assert verdict_of(adapter, dying("")) == ("inconclusive" if adapter == "horizon" else "crash")


@pytest.mark.parametrize("adapter", RUNS)
@pytest.mark.parametrize(
    "behaviour",
    [
        raising(ValueError("Traceback (most recent call last):\nMemoryError")),
        raising(ValueError("Unable to allocate 3.00 GiB for an array")),
        raising(OSError(12, "Cannot allocate memory")),
        dying("terminate called after throwing an instance of 'std::bad_alloc'"),
    ],
)
def test_a_lack_of_memory_is_not_held_against_the_operator(adapter, behaviour):
    assert verdict_of(adapter, behaviour) == "error"


@pytest.mark.parametrize("adapter", ["mnn", "rknn"])
def test_nor_is_one_that_the_tool_only_prints(adapter):
    def complain(*_):
        os.write(2, b"E std::bad_alloc")

    assert verdict_of(adapter, complain) == "error"


def test_rknn_outputs_that_cannot_be_told_apart_are_inconclusive():
    assert rknn_adapter._by_name(["a", "b"], [1, 2]) == {"a": 1, "b": 2}
    with pytest.raises(InconclusiveError, match="1 of the model's 2 outputs"):
        rknn_adapter._by_name(["a", "b"], [1])


@pytest.mark.parametrize(("dtype", "doubted"), [("float32", False), (None, False), ("int64", True)])
def test_ncnn_is_doubted_only_for_an_output_known_to_be_an_integer(dtype, doubted):
    case = SimpleNamespace(output_types={"y": dtype}, tensors={"x": np.ones(2, np.float32)})
    assert bool(ncnn_adapter._read_back(case, [np.ones(2, np.float32)]).doubt) == doubted
