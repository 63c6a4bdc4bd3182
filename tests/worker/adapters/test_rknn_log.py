import pytest

import rknn_adapter
from vendor_logs import rknn, rknn_boards
from vendor_logs.placement import Node, Row, costs_by_node, nodes_on_cpu


def test_reads_the_layer_table_with_reasons(recorded):
    log = recorded("rknn/large_transpose")
    too_large = (
        "Transpose will fallback to CPU, because input shape has exceeded the max limit, "
        "height(8) * width(1936) = 15488, required product no larger than 8192!"
    )
    assert rknn.layers(log) == [
        Row("/b/Sin 2", "Sin", True),
        Row("/1/Transpose", "Transpose", True, too_large),
        Row("/2/Conv", "Conv", False),
    ]
    assert rknn.boundary(log) == ({"x"}, {"y", "z"})
    assert rknn.complaints(log) == []


def test_renamed_layers_are_listed_as_the_models_nodes(recorded):
    log = recorded("rknn/embeddings")
    on_cpu = [
        ("/Unsqueeze_1", "Unsqueeze"),
        ("/Cast", "Cast"),
        ("/embeddings/word_embeddings/Gather", "Gather"),
        ("/embeddings/token_type_embeddings/Gather", "Gather"),
    ]
    others = [("/Unsqueeze", "Unsqueeze"), ("/Sub", "Sub"), ("/Mul", "Mul")]
    found = nodes_on_cpu(rknn.layers(log), [Node(*node) for node in others + on_cpu])
    assert [(entry.node, entry.op) for entry in found] == on_cpu
    assert "E RKNN" in log
    assert rknn.complaints(log) == []


def test_a_build_that_finishes_may_still_have_given_up(recorded):
    assert rknn.complaints(recorded("rknn/no_lowering")) == [
        "No lowering found for: /0/Tan, node type = Tan, use CustomOperatorLower instead.",
        "No lowering found for: /1/Sign, node type = Sign, use CustomOperatorLower instead.",
    ]
    (overflow,) = rknn.complaints(recorded("rknn/large_stride"))
    assert overflow.startswith("REGTASK: The bit width of field value exceeds the limit")


def test_a_custom_operator_is_a_complaint_with_or_without_a_prefix():
    # Not recorded: this is from the strings of the compiler, which no model here made it print.
    line = (
        "Meet RKNN unsupport Operator: name = 'n', type = Op, it will be treated as a custom "
        "operator. Please call rknn_register_custom_ops in the RKNN C API to register the operator."
    )
    assert rknn.complaints(f"{line}\n") == [line]
    assert rknn.complaints(f"W RKNN: [06:40:44.479] {line}\n") == [line]


@pytest.mark.parametrize(
    ("name", "start", "answer"),
    [
        ("opset", "Unsupport onnx opset 20", {"verdict": "unsupported", "refused_for": "version"}),
        ("non_zero", "The input 0 of NonZero('/0/NonZero') need", {"verdict": "unsupported"}),
        ("constants", "All outputs ['y'] of model are constants", {"verdict": "inconclusive"}),
        ("invalid_rank", "[ONNXRuntimeError] : 2 : INVALID_ARGUMENT", {"verdict": "unsupported"}),
        ("scalar", "RuntimeError: Unable to handle object", {"verdict": "crash"}),
    ],
)
def test_only_what_the_toolkit_raises_on_purpose_is_a_refusal(recorded, name, start, answer):
    verdict = rknn.failure(recorded(f"rknn/{name}.raised"))
    assert verdict.answer() == answer
    assert str(verdict).startswith(start)
    assert rknn.is_invalid_graph(str(verdict)) == (name == "invalid_rank")


@pytest.mark.parametrize(
    ("name", "expected", "cause", "rule"),
    [
        (
            "attention",
            "unsupported",
            "inputs or 'outputs' must be set!",
            "fuse_matmul_softmax_matmul_to_sdpa",
        ),
        (
            "pad_and_pool",
            "crash",
            "ValueError: assignment destination is read-only",
            "fuse_pad_into_avgpool",
        ),
    ],
)
def test_a_failed_fusion_comes_with_its_rule_and_the_advice(recorded, name, expected, cause, rule):
    verdict = rknn.failure(recorded(f"rknn/{name}.raised"), recorded(f"rknn/{name}"))
    assert verdict.verdict == expected
    assert str(verdict).splitlines() == [
        cause,
        f"Rule: {rule}",
        f"You can add disable_rules=['{rule}'] in rknn.config() "
        "to temporarily disable the error rule!",
    ]


def test_a_missing_package_is_not_held_against_the_toolkit(recorded):
    # Not recorded: the last line is Python's, for a broken installation.
    frames = recorded("rknn/scalar.raised").rpartition("RuntimeError")[0]
    assert rknn.failure(f"{frames}ModuleNotFoundError: No module named 'scipy'").verdict == "error"


def test_an_abort_for_having_nothing_to_quantise_asks_for_context(recorded):
    assert rknn.death(recorded("rknn/nothing_to_quantise"), "SIGABRT").refused_for == "context"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("uint8_abort", "Not Support Dtype: 2. please check precision!"),
        ("int8_segfault", "in the pass OpEmit"),
    ],
)
def test_a_death_comes_with_the_last_complaint_or_else_its_pass(recorded, name, reason):
    verdict = rknn.death(recorded(f"rknn/{name}"), "a signal")
    assert (verdict.verdict, str(verdict)) == ("crash", f"a signal\n{reason}")


def test_overflows_are_the_only_warnings_of_the_toolkit_to_pass_on(recorded):
    assert rknn.overflows(recorded("rknn/overflow")) == [
        f"The range [inf, inf] of 'second_{tensor}' is out of the float16!"
        for tensor in ("length_out-rs_rsum", "length_out-rs", "floor_out_rs_expand")
    ]


def test_a_cpu_operator_that_boards_lack_is_a_warning_with_its_source(recorded):
    rows = rknn.layers(recorded("rknn/mod"))
    (warning,) = rknn_boards.warnings(rows, [Node("/0/Mod", "Mod")], "rk3588")
    assert warning.startswith("'/0/Mod' needs Mod on the CPU")
    assert warning.endswith("rknn-toolkit2/issues/485")
    assert rknn_boards.warnings([Row("/0/Mod", "Mod", on_cpu=False)], [], "rk3588") == []


@pytest.mark.parametrize(("chip", "count"), [("rv1106", 1), ("RV1103B", 1), ("rk3588", 0)])
def test_the_small_chips_lack_more(recorded, chip, count):
    assert len(rknn_boards.warnings(rknn.layers(recorded("rknn/small_chip")), [], chip)) == count


def test_each_branch_of_a_pack_keeps_its_first_warnings():
    first = [f"'branch1_node_{index}'" for index in range(12)]
    assert rknn_adapter._few([*first, *first, "'branch2_node_0'"]) == [
        *first[:10],
        "'branch2_node_0'",
    ]


def test_the_floor_counts_the_layers_that_the_tool_added(recorded):
    log = recorded("rknn/large_transpose")
    assert rknn.cost(log)["floor_cycles"] == 30976 + 31432
    layers = costs_by_node(rknn.cycles(log), [Node("/b/Sin 2", "Sin"), Node("/2/Conv", "Conv")])
    assert [(each.node, each.measures["floor_cycles"]) for each in layers] == [
        ("", 30976),
        ("/2/Conv", 31432),
    ]
