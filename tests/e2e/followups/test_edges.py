"""A failing case is varied one thing at a time, to find the nearest form of it that works."""

import pytest

from support.cases import floats
from support.npu import NEEDS_A_CONV, save_model, write_npu
from support.tools import results_by_op

FACTS = """
node = next((each for each in nodes if not each.name.startswith('glue')), nodes[0])
attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
x = next(iter(inputs.values()))
"""
DILATED = """(float[1, 4, 16, 6] x) => (float[1, 6, 6, 4] y) {
    y = Conv<dilations = [5, 1], kernel_shape = [3, 3]>(x, w)
}"""


def search(opgrid, graph, *before, after="pass", opset=13, **weights):
    model = save_model(opgrid.folder, graph, opset, **weights)
    done = opgrid.submit(
        model, "-t", write_npu(opgrid.folder, FACTS, *before, after=after), status=1
    )
    (result,) = results_by_op(done.report).values()
    done.search = result["edge_search"]
    done.edges = [edge["summary"] for edge in done.search["edges"]]
    return done


def refuses(condition):
    return f"if {condition}: raise UnsupportedError('no')"


def test_the_nearest_dilation_that_works_is_reported(opgrid):
    fault = refuses("max(attributes.get('dilations', [1])) > 2")
    done = search(opgrid, DILATED, fault, w=floats(6, 4, 3, 3))
    words = "dilations [2, 1] works, [5, 1] does not, nor does [3, 1]"
    assert done.edges == [words]
    assert f"edge   {words}" in done.stdout
    log = opgrid.run("log", "last", done.report["cases"][0]["id"]).stdout
    assert f"edge: {done.search['tried']} variants tried" in log

    again = opgrid.submit("model.onnx", "-t", "tool.yaml", "--no-reduce", status=1)
    assert "edge_search" not in results_by_op(again.report)["Conv"]


@pytest.mark.parametrize(
    ("graph", "condition", "words"),
    [
        (
            "(float[1, 300] x, float[1, 300] z) => (float[1, 300] y) { y = Add(x, z) }",
            "x.shape[-1] > 256",
            "input 0 shape [1, 256] works (with input 1 to match), [1, 300] does not, "
            "nor does [1, 257]",
        ),
        (
            "(int64[2, 3] x) => (int64[2, 3] y) { y = Abs(x) }",
            "x.dtype == np.int64",
            "input 0 type int32 works, int64 does not",
        ),
        (
            "(float[4, 6] x) => (float[2, 6] y) { unused, y = Split<axis = 0>(x) }",
            "len(node.output) > len(case.output_types)",
            "outputs used [0, 1] works, [1] does not",
        ),
        (
            """(float[1, 8] x) => (float[1, 12] y) <int64[4] pads = {0, 2, 0, 2}> {
                y = Pad<mode = "reflect">(x, pads) }""",
            "attributes.get('mode') == b'reflect'",
            "mode constant works, reflect does not",
        ),
    ],
    ids=["size", "type", "outputs", "word"],
)
def test_each_kind_of_change(opgrid, graph, condition, words):
    assert search(opgrid, graph, refuses(condition)).edges[0] == words


def test_variants_are_wrapped_as_their_case_was(opgrid):
    graph = "(float[1, 2, 3, 4] x) => (float[1, 2, 3, 4] y) { y = Softmax<axis = 1>(x) }"
    fault = refuses("node.op_type == 'Softmax' and attributes['axis'] != 3")
    assert search(opgrid, graph, NEEDS_A_CONV, fault).edges == ["axis 3 works, 1 does not"]


def test_a_variant_that_only_hides_wrong_values_is_no_edge(opgrid):
    """Reversing an axis of 1 changes nothing, and neither does a Pad by 0."""
    graph = """(float[5, 3] x) => (float[5, 5] y) <int64[4] pads = {0, 1, 0, 1}> {
        y = Pad(x, pads)
    }"""
    wrong = "if ops == ['Pad'] and outputs[0].shape != x.shape: outputs = [outputs[0][::-1].copy()]"
    done = search(opgrid, graph, after=wrong)
    assert done.edges == []
    assert done.search["tried"] >= 3


def test_many_findings_share_one_budget(opgrid):
    sizes = range(2, 62)
    ends = [", ".join(f"float[3, {size}] {name}{size}" for size in sizes) for name in "xy"]
    nodes = " ".join(f"y{size} = {'Tanh' if size < 61 else 'Sin'}(x{size})" for size in sizes)
    model = save_model(opgrid.folder, f"({ends[0]}) => ({ends[1]}) {{ {nodes} }}")
    done = opgrid.submit(model, "-t", write_npu(opgrid.folder, refuses("ops != ['Conv']")))
    searches = [case["results"]["tool@1"]["edge_search"] for case in done.report["cases"]]

    assert int(done.stdout.split(" jobs, ")[0].split()[-1]) <= 61 + 24 + 30
    assert searches[0]["tried"]
    assert searches[-1]["tried"], "each cause has its turn before any has a second"
    assert "budget" in searches[-2]["cut_short"]
