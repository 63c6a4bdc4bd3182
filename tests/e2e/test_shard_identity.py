"""Nodes that look alike but are not, and nodes that look different but are alike."""

import numpy as np
import onnx

from support.cases import Sharded, agree, model_from


def constants(case):
    return [onnx.numpy_helper.to_array(tensor) for tensor in case.model.graph.initializer]


def test_each_constant_node_keeps_its_own_floats(opgrid):
    graph = """(float[1,1,2,2] x) => (float[1,1,2,2] y, float[1,1,4,4] z, float[1,1,6,6] w) {
      low = Constant<value_float = 0.0>()  high = Constant<value_float = 6.0>()
      two = Constant<value_floats = [1.0, 1.0, 2.0, 2.0]>()
      three = Constant<value_floats = [1.0, 1.0, 3.0, 3.0]>()
      y = Clip(x, low, high)  z = Resize(x, , two)  w = Resize(x, , three) }"""
    sharded = Sharded(opgrid, model_from(graph))
    assert constants(sharded.case("Clip")) == [0, 6]
    assert [case.outputs[0].shape[-1] for case in sharded.cases("Resize")] == [4, 6]


def test_two_bodies_with_one_id_keep_their_own_weights(opgrid):
    def scan(factor):
        return f"""Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] e) => (float[2] o) {{
          c = Constant<value = float[2] {{{factor}, {factor}}}>()  o = Mul(e, c) }}>("", i, x)"""

    graph = f"""(float[1,2] i, float[1,3,2] x) => (float[1,2] y) {{
      a = {scan(2)}  b = {scan(6)}  y = Sub(a, b) }}"""
    doubled, sixfold = Sharded(opgrid, model_from(graph, 8)).case("Sub").inputs.values()
    assert agree(3 * doubled, sixfold)


def test_a_default_applies_through_a_caller_that_was_given_nothing(opgrid):
    functions = """
      <domain: "my", opset_import: ["" : 13, "my" : 1]>
      Outer <k> (a) => (b) { b = my.Inner<k: float = @k>(a) }
      <domain: "my", opset_import: ["" : 13]>
      Inner <k: float = 0.5> (a) => (b) { b = LeakyRelu<alpha: float = @k>(a) }"""
    graph = """(float[4] x) => (float[4] y) {
      a = my.Outer(x)  b = my.Outer<k = 0.25>(a)  y = my.Inner<k = 0.125>(b) }"""
    sharded = Sharded(opgrid, model_from(graph, imports=', "my" : 1', functions=functions))
    alphas = [case.model.graph.node[0].attribute[0].f for case in sharded.cases("LeakyRelu")]
    assert alphas == [0.5, 0.25, 0.125]


def test_transposed_weights_reach_a_quantised_group_as_integers(opgrid):
    graph = """(int8[1,2] x) => (int8[1,2] y) {
      a = DequantizeLinear(x, s, z)  b = DequantizeLinear(w, s, z)  t = Transpose(b)
      m = MatMul(a, t)  y = QuantizeLinear(m, s, z) }"""
    weights = np.array([[10, 20], [30, 40]], np.int8)
    sharded = Sharded(opgrid, model_from(graph, s=np.float32(0.1), z=np.int8(0), w=weights))
    (group,) = (sharded.open(node["group"]) for node in sharded.model()["nodes"] if "group" in node)
    assert [each.dtype for each in constants(group) if each.shape == (2, 2)] == [np.int8]
    assert group.reproduces()


def test_the_integer_constants_of_unknown_operators_configure_them(opgrid):
    graph = """(float[6] x) => (float[2] a, float[4] b, float[6] c, float[6] d) {
      a = Plugin(x, two)  b = Plugin(x, four)  c = my.Permute(x, up)  d = my.Permute(x, down) }"""
    lists = {"two": [2], "four": [4], "up": np.int32([0, 1]), "down": np.int32([1, 0])}
    sharded = Sharded(opgrid, model_from(graph, imports=', "my" : 1', **lists))
    assert sharded.ops() == {"Plugin": 2, "Permute": 2}


def test_the_order_inside_nested_branches_does_not_change_an_id(opgrid):
    def loop(step):
        nodes = " ".join(["p = Tanh(a)", "q = Tanh(b)"][::step])
        branches = [
            "then_branch = t () => (float[2] u) { u = Identity(c) }",
            f"else_branch = e () => (float[2] v) {{ {nodes}  v = Sub(p, q) }}",
        ]
        graph = f"""(float[2] x) => (float[2] y) {{
          y = Loop<body = l (int64 i, bool go, float[2] s) => (bool on, float[2] r) {{
            on = Identity(go)  a = Neg(s)  b = Abs(s)  c = Relu(s)
            r = If<{", ".join(branches[::step])}>(go) }}>(trips, yes, x) }}"""
        return model_from(graph, trips=np.int64(2), yes=True)

    assert len(Sharded(opgrid, loop(1), loop(-1)).cases("Loop")) == 1
