import pytest

from vendor_logs.placement import Node, Row, costs_by_node, nodes_on_cpu


def placed(rows, *nodes):
    """Rows are written `name op CPU|NPU`, separated by commas."""
    table = [Row(name, op, at == "CPU") for name, op, at in map(str.split, rows.split(","))]
    return [found.node for found in nodes_on_cpu(table, nodes)]


def alone(op):
    return Node("node_0", op, ["input_0"], ["output_0"])


@pytest.mark.parametrize(
    ("op", "rows"),
    [
        ("Add", "input_0_rs Reshape CPU, node_0 Add NPU, output_0-rs Reshape CPU"),
        ("MatMul", "node_0 Conv NPU, node_0_transpose_0_reshape Reshape CPU"),
        ("ArgMax", "node_0 HzQuantizedArgMax NPU, node_0_cast Cast CPU"),
        ("Transpose", "input_0_rs Reshape CPU, node_0 Transpose NPU"),
        ("DepthToSpace", "node_0_rs Reshape CPU, node_0_tp Transpose NPU"),
        ("Squeeze", "node_0_2rs Reshape NPU, output_0-rs Reshape CPU"),
        ("Gather", "node_0_2sl Slice NPU, node_0_2sl_rs Reshape CPU"),
    ],
)
def test_layers_that_only_adapt_a_layout_are_no_fallback(op, rows):
    assert placed(rows, alone(op)) == []


@pytest.mark.parametrize(
    ("op", "rows"),
    [
        ("Sin", "input_0_rs Reshape NPU, node_0 Sin CPU"),
        ("Reshape", "input_0_tp Transpose NPU, node_0 Reshape CPU"),
        ("Transpose", "node_0#1 Transpose NPU, node_0#2 Transpose CPU"),
        ("Gather", "output_0-rs Reshape CPU"),
        ("DepthToSpace", "node_0_rs Reshape NPU, node_0_tp Transpose CPU"),
        ("DepthToSpace", "node_0_tp Transpose NPU, node_0_tp_tp Transpose CPU"),
        ("Cast", "input_0_rs Reshape NPU, node_0_2 Cast CPU"),
        ("Reshape", "input_0_rs Reshape NPU, node_0_2 Reshape CPU"),
        ("LSTM", "mul_node_0_16 Mul NPU, Sigmoid_node_0_12 Sigmoid CPU, Tanh_node_0_9 Tanh CPU"),
    ],
)
def test_work_on_the_cpu_is_reported_once_under_the_name_of_its_node(op, rows):
    assert placed(rows, alone(op)) == ["node_0"]


def test_a_fused_node_is_not_blamed_for_the_layout_of_its_output():
    nodes = Node("conv", "Conv", ["x"], ["t"]), Node("relu", "Relu", ["t"], ["y"])
    assert placed("conv ConvRelu NPU, y-rs Reshape CPU", *nodes) == []


def test_a_node_that_became_a_reshape_on_the_cpu_is_reported():
    nodes = Node("conv", "Conv", ["x"], ["t"]), Node("squeeze", "Squeeze", ["t"], ["y"])
    rows = "conv Conv NPU, y-rs Reshape CPU, last Relu NPU"
    assert placed(rows, *nodes, Node("last", "Relu", ["y"], ["z"])) == ["squeeze"]


def test_nodes_that_only_reshape_an_input_or_an_output_are_no_fallback():
    ops = ["Unsqueeze", "Reshape", "Conv", "Reshape", "Conv", "Reshape", "Squeeze"]
    nodes = [Node(f"n{at}", op, [f"t{at}"], [f"t{at + 1}"]) for at, op in enumerate(ops)]
    rows = (f"n{at} {'Conv NPU' if op == 'Conv' else 'Reshape CPU'}" for at, op in enumerate(ops))
    assert placed(",".join(rows), *nodes) == ["n3"]


def test_names_that_resemble_each_other_are_kept_apart():
    nodes = Node("node_1", "Sin", ["2"]), Node("node_12", "Cos", ["x"])
    assert placed("node_1 Sin NPU, node_12_2 Cos CPU", *nodes) == ["node_12"]


def test_a_layer_of_unknown_origin_keeps_its_own_name():
    assert placed("node_0 Conv NPU, variable_7 Pad CPU", alone("Conv")) == ["variable_7"]


def test_nodes_without_names_are_kept_apart():
    nodes = Node("", "Sin", ["x"], ["sine"]), Node("", "Cos", ["sine"], ["y"])
    rows = Row("Sin_sine", "Sin", True), Row("Cos_y", "Cos", True)
    assert [found.op for found in nodes_on_cpu(rows, nodes)] == ["Sin", "Cos"]


def test_a_branch_of_a_pack_is_placed_as_it_is_alone():
    assert placed("node_0_rs Reshape CPU", alone("Pad")) == ["node_0"]
    pack = (Node("branch1_node_0", "Pad"), Node("branch2_node_0", "Conv"))
    rows = "branch1_node_0_rs Reshape CPU, branch2_node_0_rs Reshape CPU, branch2_node_0 Conv NPU"
    assert placed(rows, *pack) == ["branch1_node_0"]


def test_a_layer_named_after_a_node_and_its_output_is_that_nodes():
    add = "/encoder/layer.0/attention/self/key/Add"
    rows = [Row(add, "", False), Row(f"{add}{add}_output_0_Reshape_0", "", False)]
    nodes = [Node(add, "Add", outputs=[f"{add}_output_0"])]
    (layer,) = costs_by_node([(row, {"estimated_us": 2}) for row in rows], nodes)
    assert (layer.node, layer.op, layer.measures) == (add, "Add", {"estimated_us": 4})
