"""A case whose version is refused is judged in a version that the toolchain takes."""

import numpy as np
import pytest

from support.cases import floats, side_by_side
from support.npu import NEEDS_A_CONV, STOPS_AT_11, save_model, write_npu
from support.tools import results_by_op, write_chain

X = (1, 4, 5, 6)
OLD = {"opsets": {"lowest": 10, "highest": 11}, "highest_ir": 6}


def ints(*values):
    return np.array(values, np.int64)


def reals(*values):
    return np.array(values, np.float32)


CONVERTIBLE = [
    ("Conv", [X, floats(2, 4, 1, 1)], {}),
    ("Squeeze", [X, ints(0)], {}),
    ("Unsqueeze", [X, ints(-1, 1)], {}),
    ("ReduceSum", [X, ints(2)], {"noop_with_empty_axes": 1}),
    ("ReduceMean", [X, ints(2, 3)], {"keepdims": 0}),
    ("ReduceMax", [X], {"noop_with_empty_axes": 0}),
    ("Split", [X, ints(1, 3)], {"axis": 1}, 2),
    ("Split", [X], {"axis": -2, "num_outputs": 2}, 2),
    ("Softmax", [X], {}),
    ("Softmax", [X], {"axis": 1}),
    ("LogSoftmax", [X], {"axis": -2}),
    ("Reshape", [X, ints(4, -1)], {"allowzero": 0}),
    ("Reshape", [X, ints(4, 30)], {"allowzero": 1}),
    ("Resize", [X, None, reals(1, 1, 2, 2)], {"mode": "linear", "antialias": 0}),
    ("Resize", [X, None, None, ints(7, 9)], {"axes": [2, 3]}),
    ("Pad", [X, ints(1, 2), None, ints(-1)], {}),
    ("AveragePool", [X], {"kernel_shape": [2, 2], "dilations": [1, 1]}),
    ("BatchNormalization", [X, *[reals(1, 2, 3, 4)] * 4], {"training_mode": 0}),
    ("Cast", [X], {"to": 10, "saturate": 1}),
    ("Dropout", [X, np.float32(0.2)], {}),
    ("QuantizeLinear", [X, np.float32(0.1), np.uint8(9)], {"axis": 0}),
    ("LSTM", [(3, 1, 2), floats(1, 8, 2), floats(1, 8, 2)], {"hidden_size": 2, "layout": 0}),
]


def submit(opgrid, nodes, opset, *before, **keys):
    tool = write_npu(opgrid.folder, *before, **keys)
    return opgrid.submit(
        save_model(opgrid.folder, side_by_side(nodes, opset)), "-t", tool, "--no-reduce"
    ).report


def outcomes(report):
    results = ((case["op"], case["results"]["tool@1"]) for case in report["cases"])
    return [(op, result["verdict"], result["via"]) for op, result in results]


def test_common_operators_go_down_to_opset_11(opgrid):
    report = submit(opgrid, CONVERTIBLE, 19, STOPS_AT_11, **OLD)

    assert outcomes(report) == [(op, "pass", "converted") for op, *_ in CONVERTIBLE]
    assert results_by_op(report)["Conv"]["as_written"]["message"] == "too new"
    whole = report["models"][0]["results"]["tool@1"]
    assert (whole["verdict"], whole["via"]) == ("unsupported", "alone")


def test_what_cannot_be_converted_says_whose_limit_it_is(opgrid):
    nodes = [
        ("HardSwish", [X], {}),
        # Without ties this attribute changes nothing, but it is part of the configuration.
        ("ArgMax", [X], {"select_last_index": 1}),
        ("Tanh", [X], {}),
    ]
    no_tanh = "if 'Tanh' in ops: raise UnsupportedError('no Tanh')"
    report = submit(opgrid, nodes, 19, STOPS_AT_11, no_tanh, **OLD)

    assert outcomes(report) == [
        ("HardSwish", "unsupported", "alone"),
        ("ArgMax", "inconclusive", "alone"),
        ("Tanh", "unsupported", "converted"),
    ]
    results = results_by_op(report)
    assert "HardSwish came with opset 14" in results["HardSwish"]["message"]
    assert "select_last_index" in results["ArgMax"]["message"]


def test_an_old_opset_is_raised(opgrid):
    nodes = [("Clip", [X], {"min": 0.0, "max": 0.5}), ("Upsample", [X, reals(1, 1, 2, 2)], {})]
    too_old = "if opset < 13: raise UnsupportedError('too old', 'version')"
    report = submit(opgrid, nodes, 9, too_old, opsets={"lowest": 13})
    assert outcomes(report) == [(op, "pass", "converted") for op, *_ in nodes]


def test_a_converted_case_may_need_wrapping_too(opgrid):
    report = submit(opgrid, [("Softmax", [X], {"axis": 1})], 19, STOPS_AT_11, NEEDS_A_CONV, **OLD)
    assert outcomes(report) == [("Softmax", "pass", "wrapped")]
    assert results_by_op(report)["Softmax"]["as_written"]["message"] == "too new"


@pytest.mark.parametrize("keys", [{}, {"opsets": {"highest": 12}}])
def test_a_recipe_with_the_wrong_limits_blames_no_operator(opgrid, keys):
    tool = write_npu(opgrid.folder, STOPS_AT_11, **keys)
    for result in results_by_op(
        opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce").report
    ).values():
        assert result["verdict"] == "inconclusive"
        assert "recipe" in result["message"]


def test_the_control_keeps_to_the_recipes_ir_version(opgrid):
    stops_at_5 = "if model.ir_version > 5: raise UnsupportedError('too new', 'version')"
    tool = write_npu(opgrid.folder, stops_at_5, opsets={"highest": 10}, highest_ir=5)
    report = opgrid.submit(write_chain(opgrid.folder), "-t", tool).report
    assert {result["verdict"] for result in results_by_op(report).values()} == {"pass"}
