import pytest

from vendor_logs import iree, mnn, nncase, pnnx
from vendor_logs.nncase_nodes import named_rows
from vendor_logs.placement import Node, Row, nodes_on_cpu


def test_pnnx_only_mentions_an_operator_that_it_did_not_convert(recorded):
    assert pnnx.not_converted(recorded("pnnx/hardmax")) == ["ignore Hardmax Hardmax_0 param axis=1"]
    doubtful = recorded("pnnx/rank_6")
    assert pnnx.not_converted(doubtful) == []
    assert pnnx.warnings(doubtful)[0] == "binaryop tensor0 with rank 6 is not supported yet!"


def test_pnnx_says_when_its_own_inputs_did_not_suit_the_model(recorded):
    assert "indices element out of data bounds" in pnnx.tracing_failure(recorded("pnnx/indices"))
    assert "type 0 is not supported" in pnnx.tracing_failure(recorded("pnnx/bool_input"))
    assert pnnx.tracing_failure(recorded("pnnx/hardmax")) is None


def test_the_script_of_pnnx_shows_how_to_pass_each_tensor(recorded):
    no_batch = {0: 233, 1: 233}
    expected = pnnx.Binding({0: "int", 1: "float"}, no_batch, no_batch)
    assert pnnx.binding(recorded("pnnx/script")) == expected


def test_the_refusal_of_mnn_is_read_without_its_time(recorded):
    log = recorded("mnn/hardmax")
    assert not mnn.converted(log)
    assert mnn.complaint(log) == "These Op Not Support: ONNX::Hardmax\nConverted Failed!"
    assert mnn.converted(recorded("mnn/converted"))


def test_only_functions_in_the_listing_of_nncase_run_on_the_kpu(recorded):
    assert nncase.statements(recorded("nncase/gather")) == [
        nncase.Statement(Row("Gather", "Gather", True), (1, 6, 8), (1, 6)),
        nncase.Statement(Row("func_6", "func_6", False), (6, 8, 1, 1), (1, 6, 8)),
        nncase.Statement(Row("func_7", "func_7", False), (6, 8, 1, 1), (6, 8, 1, 1)),
        nncase.Statement(Row("Reshape", "Reshape", True), (1, 6, 8), (6, 8, 1, 1)),
    ]


def placed(listing, **nodes):
    """Each keyword names a node, and gives its operator and the shape of its output."""
    shapes = {f"{name} out": shape for name, (_, shape) in nodes.items()}
    graph = [Node(name, op, (), (f"{name} out",)) for name, (op, _) in nodes.items()]
    return nodes_on_cpu(named_rows(nncase.statements(listing), graph, shapes), graph)


def test_the_operations_of_nncase_are_traced_to_the_models_nodes(recorded):
    shape = (1, 4, 2, 3)
    found = placed(
        recorded("nncase/chain"),
        conv=("Conv", shape),
        first=("Sin", shape),
        second=("Sin", shape),
        small=("Sin", (1, 2)),
        square=("Pow", shape),
        greater=("Greater", shape),
        flat=("Reshape", (1, 2, 6)),
        best=("ArgMax", (1, 1, 2, 3)),
    )
    assert {entry.node: entry.op for entry in found if entry.node.islower()} == {
        "first": "Sin",
        "second": "Sin",
        "square": "Pow",
        "greater": "Greater",
        "flat": "Reshape",
        "best": "ArgMax",
    }
    assert not any("may be" in entry.reason for entry in found)


def test_a_reshape_that_nncase_inserted_is_not_taken_for_the_models(recorded):
    nodes = {"lookup": ("Gather", (1, 6, 8)), "flat": ("Reshape", (1, 48))}
    assert [entry.node for entry in placed(recorded("nncase/gather"), **nodes)] == ["lookup"]


def test_nodes_that_the_listing_cannot_tell_apart_are_all_named_as_possible(recorded):
    twin = ("Gather", (1, 6, 8))
    found = placed(recorded("nncase/gather"), a=twin, b=twin)
    assert [entry.node for entry in found] == ["a", "b"]
    assert "puts 1 of 2 such nodes there" in found[0].reason


def test_nncase_aborts_whether_it_refuses_or_fails(recorded):
    refusal = nncase.failure(recorded("nncase/det"))
    assert refusal.verdict == "unsupported"
    assert str(refusal) == "System.NotSupportedException: Not Supported Onnx op: Det"
    assert nncase.failure(recorded("nncase/einsum")).verdict == "unsupported"
    crash = nncase.failure(recorded("nncase/dump_failure"))
    assert crash.verdict == "crash"
    assert "No service for type" in str(crash)


def test_a_failure_that_only_the_dump_causes_is_recognised(recorded):
    assert nncase.failed_for_its_dump(recorded("nncase/dump_failure"))
    assert not nncase.failed_for_its_dump(recorded("nncase/det"))


# Not recorded: these stand for forms that another version might use.
@pytest.mark.parametrize(
    "body",
    [
        "    %0: f32[4] = Sin(%x)",
        "  %0 = math.Sin(%x): // f32[4]",
        "  %part = fusion<cpu>(%y: f32[4]): // (f32[4]) -> f32[4]\n  %0 = %part(%x): // f32[4]",
    ],
)
def test_a_listing_of_nncase_that_is_not_understood_is_no_pass(body):
    with pytest.raises(ValueError, match="nncase's listing"):
        nncase.statements(f"%main = fn(%x: f32[4]): // (f32[4]) -> f32[4]\n{{\n{body}\n}}\n")


def test_only_a_whole_listing_of_nncase_shows_that_nothing_is_computed(recorded):
    assert nncase.statements(recorded("nncase/nothing")) == []
    with pytest.raises(ValueError, match="unknown form"):
        nncase.statements("")


def test_irees_compiler_refuses_with_a_line_and_crashes_with_a_signal(recorded):
    refusal = iree.compiler_failure(recorded("iree/det.raised"))
    assert refusal.verdict == "unsupported"
    assert str(refusal).startswith("'linalg.generic' op expected operand #0")
    assert str(iree.compiler_failure(recorded("iree/dft.raised"))).endswith("illegal: onnx.DFT")
    crash = iree.compiler_failure(recorded("iree/unique.raised"))
    assert (crash.verdict, str(crash)) == ("crash", "iree-compile died of signal 11")
