import pytest

from vendor_logs import vela
from vendor_logs.placement import Node

OPS = ["Conv", "AveragePool", "Sigmoid", "Div", "Conv"]
NODES = [Node(f"n{at}", op, ("xabcd"[at],), ("abcdy"[at],)) for at, op in enumerate(OPS)]
ORIGINS = {"n0_output_nhwc": "a", "n1_output_nhwc": "b", "n4_input_nhwc": "d"}


@pytest.fixture
def table(recorded):
    texts = recorded("vela/pool_and_div.layers"), recorded("vela/pool_and_div")
    return vela.Table(*texts, NODES, ORIGINS)


def test_a_layer_that_is_named_after_its_reader_belongs_to_its_own_node(table):
    assert [(each.node, each.op, each.reason) for each in table.on_cpu()] == [
        ("n1", "AveragePool", "Vela refuses its AvgPool: kernel width: 11 out of range"),
        ("n3", "Div", "Vela refuses its Div: Unsupported opType"),
    ]


def test_the_layers_add_up_to_the_tools_estimate(table, recorded):
    cycles = {each.node: each.measures["estimated_cycles"] for each in table.layers()}
    assert cycles == {"n0": 448, "n2": 672, "n4": 448}
    assert vela.cost(recorded("vela/pool_and_div.summary")) == {
        "estimated_cycles": sum(cycles.values()),
        "estimated_us": pytest.approx(3.136),
        "memory_bytes": 576 + 416,
    }
