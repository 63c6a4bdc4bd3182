import json

import pytest

from opgrid_adapter import SetupError
from vendor_logs import horizon
from vendor_logs.placement import Node, Row, costs_by_node


def test_reads_the_node_table_with_reasons(recorded):
    reason = "BPU does not support int64 featuremap indices, node name:/0/Gather"
    assert horizon.layers(recorded("horizon/gather"), []) == [
        Row("/0/Gather", "Gather", True, reason),
        Row("/1/MatMul_reshape_input", "Reshape", False),
        Row("/1/MatMul", "HzSQuantizedConv", False),
        Row("/1/MatMul_reshape_output", "Reshape", True),
    ]


def test_names_that_were_shortened_to_the_same_end_are_told_apart(recorded):
    end = "a/very/long/path/that/an/exporter/would/write/for/its/node"
    ops = ["HzSQuantizedConv", "Softmax", "HzSQuantizedConv"] * 2
    nodes = [Node(f"/layer.{index}/{end}", op) for index, op in enumerate(ops)]
    rows = horizon.layers(recorded("horizon/long_names"), nodes)
    assert [row.name for row in rows] == [node.name for node in nodes]
    assert [row.name for row in rows if row.on_cpu] == [f"/layer.1/{end}", f"/layer.4/{end}"]


@pytest.mark.parametrize(
    ("name", "start", "refused_for"),
    [
        ("opset", "The opset version of the model is 13, the maximum", "version"),
        ("ir", "The ir version of the model is 10, which is greater", "version"),
        ("nothing_for_the_bpu", "There is no node can execute on BPU in this model", "context"),
        ("hardmax", "HorizonRT not support these cpu operators: Hardmax", None),
        ("many_channels", "hbdk-cc compile hbir model failed", None),
    ],
)
def test_tells_a_refusal_of_the_operator_from_one_of_its_surroundings(
    recorded, name, start, refused_for
):
    verdict = horizon.failure(recorded(f"horizon/{name}"), "")
    assert (verdict.verdict, verdict.refused_for) == ("unsupported", refused_for)
    assert str(verdict).startswith(start)


def test_older_releases_have_other_words_for_nothing_to_accelerate():
    # Not recorded: this is the wording of the vendor's FAQ, which 1.24.3 does not use.
    log = "2026-12-25 14:31:39,024 ERROR No quantifiable nodes were found\n"
    assert horizon.failure(log, "").refused_for == "context"


def test_the_log_file_shows_what_was_really_raised(recorded):
    log = recorded("horizon/scalar")
    verdict = horizon.failure(log, recorded("horizon/scalar.file"))
    assert (verdict.verdict, str(verdict)) == ("crash", "IndexError: list index out of range")
    # Not recorded: this line is Python's, for a broken installation.
    assert horizon.failure(log, "ModuleNotFoundError: No module named 'pydot'").verdict == "error"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("power", "Assertion `boundary_float.size() == 8` failed."), ("lone_max", "_M_range_check")],
)
def test_a_failed_check_inside_the_compiler_is_a_crash(recorded, name, cause):
    verdict = horizon.failure(recorded(f"horizon/{name}"), "")
    assert verdict.verdict == "crash"
    assert cause in str(verdict)


def test_a_limit_on_the_models_inputs_says_nothing_of_its_operators(recorded):
    for name in ("unused_input", "shape_only"):
        assert horizon.failure(recorded(f"horizon/{name}"), "").verdict == "inconclusive"


def test_a_crash_on_a_bool_input_says_so(recorded):
    verdict = horizon.failure(recorded("horizon/bool_input"), recorded("horizon/bool_input.file"))
    assert verdict.verdict == "crash"
    assert str(verdict) == "KeyError: 14\nin make_input_type, which knows no bool input"


def test_nothing_counts_that_it_says_without_its_checker(recorded):
    warning = recorded("horizon/no_checker")
    with pytest.raises(SetupError, match="libhbdk-frontend-shared"):
        horizon.layers(warning + recorded("horizon/gather"), [])
    assert horizon.failure(warning + recorded("horizon/hardmax"), "").verdict == "error"


def test_a_nodes_time_includes_the_layers_that_the_tool_added_for_it(recorded):
    summary = {"layer details": json.loads(recorded("horizon/layer_details"))}
    nodes = [
        Node("Conv_63", "Conv"),
        Node("Concat_65", "Concat"),
        Node("Transpose_212", "Transpose"),
    ]
    layers = costs_by_node(horizon.layer_times(summary), nodes)
    assert [(each.node, each.op, *each.measures.values()) for each in layers] == [
        ("Conv_63", "Conv", 10, 1, 9),
        ("Concat_65", "Concat", 222, 17, 205),
        ("Transpose_212", "Transpose", 8, 0, 8),
    ]
