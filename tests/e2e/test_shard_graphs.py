"""Control flow, quantised groups, unusual values and invalid nodes."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.cases import Sharded, agree, floats, model_from


def all_reproduce(sharded):
    assert sharded.skipped() == {}
    for case in sharded.cases():
        onnx.checker.check_model(case.model, full_check=True)
        assert case.reproduces(), case.entry


def loop(trips, condition="Identity(go)"):
    graph = f"""(float[2] x) => (float[2] y, float[?,2] all) {{
      y, all = Loop<body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w, float[2] s) {{
        on = {condition}  w = Add(v, x)  s = Neg(w) }}>(trips, yes, x) }}"""
    return model_from(graph, trips=np.int64(trips), yes=True, zero=np.int64(0))


@pytest.mark.parametrize("trips", [1, 5])
def test_a_loop_is_a_case_and_so_is_its_body(opgrid, trips):
    sharded = Sharded(opgrid, loop(trips))
    all_reproduce(sharded)
    case = sharded.case("Loop")
    assert agree(case.outputs[0], case.inputs["input_0"] * (trips + 1))
    assert [node["path"] for node in sharded.model()["nodes"]][:2] == ["0", "0/body/0"]
    assert np.array_equal(sharded.case("Add").inputs["input_0"], case.inputs["input_0"])


def test_a_loop_with_no_trips_has_its_body_skipped(opgrid):
    sharded = Sharded(opgrid, loop(0))
    assert sharded.case("Loop").reproduces()
    assert sharded.skipped().keys() == {"Identity", "Add", "Neg"}


def test_an_endless_loop_names_the_limit(opgrid):
    sharded = Sharded(opgrid, loop(2**62))
    assert "limit of 100000 loop trips" in sharded.skipped()["Loop"]
    assert "Add" in sharded.ops()


def test_a_scan_honours_axes_and_directions(opgrid):
    graph = """(float[2,4] h, float[2,3,4] x) => (float[2,4] last, float[2,4,3] all) {
      last, all = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                       scan_output_axes = [-1], scan_output_directions = [1],
        body = b (float[2,4] s, float[2,4] e) => (float[2,4] t, float[2,4] o) {
          t = Sub(e, s)  o = Mul(t, k) }>(h, x) }"""
    sharded = Sharded(opgrid, model_from(graph, k=floats(4)))
    all_reproduce(sharded)
    assert sharded.ops() == {"Scan": 1, "Sub": 1, "Mul": 1}


def test_a_quantised_group_is_a_case_beside_its_nodes(opgrid):
    graph = """(float[2,4] x) => (float[2,3] y) {
      q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)  b = DequantizeLinear(w, s, z)
      c = MatMul(a, b)  d = Relu(c)  e = QuantizeLinear(d, s, z)  y = DequantizeLinear(e, s, z) }"""
    weight = (floats(4, 3) * 100).astype(np.int8)
    sharded = Sharded(opgrid, model_from(graph, s=np.float32(0.01), z=np.int8(0), w=weight))
    all_reproduce(sharded)
    (node,) = (node for node in sharded.model()["nodes"] if "group" in node)
    group, alone = sharded.open(node["group"]), sharded.open(node["case"])
    ops = [each.op_type for each in group.model.graph.node]
    assert ops == ["DequantizeLinear", "DequantizeLinear", "MatMul", "Relu", "QuantizeLinear"]
    assert group.inputs["input_0"].dtype == group.outputs[0].dtype == np.int8
    assert len(alone.inputs) == len(alone.model.graph.initializer) == 1


def test_a_case_keeps_its_wiring(opgrid):
    graph = """(float[2,6] x) => (float[2,3] y) { a, b = Split<axis = 1>(x)  y = Mul(b, b) }"""
    model = model_from(graph, 11)
    model.producer_name = "tf2onnx"
    sharded = Sharded(opgrid, model)
    split, mul = sharded.case("Split").model, sharded.case("Mul").model
    assert [output.name for output in split.graph.output] == [split.graph.node[0].output[1]]
    assert [attribute.name for attribute in split.graph.node[0].attribute] == ["axis"]
    assert list(mul.graph.node[0].input) == ["input_0", "input_0"]
    assert (mul.producer_name, mul.ir_version, mul.opset_import[0].version) == ("tf2onnx", 6, 11)


def test_maps_optionals_strings_and_empty_sequences(opgrid):
    graph = """(float[2,2] x, string[3] s, optional(float[2]) o, map(int64, float) m)
        => (seq(map(int64, float)) z, int64[3] e, bool h, float[1,2] v, int64 n) {
      z = ai.onnx.ml.ZipMap<classlabels_int64s = [4, 7]>(x)
      e = ai.onnx.ml.LabelEncoder<keys_strings = ["a", "cat"], values_int64s = [1, 2]>(s)
      v = ai.onnx.ml.DictVectorizer<int64_vocabulary = [1, 2]>(m)
      h = OptionalHasElement(o)
      none = SequenceEmpty()  one = SequenceInsert(none, x)  n = SequenceLength(one) }"""
    sharded = Sharded(opgrid, model_from(graph, 18, imports=', "ai.onnx.ml" : 2'))
    assert sharded.skipped() == {}
    for op in ["LabelEncoder", "OptionalHasElement", "SequenceEmpty", "SequenceLength"]:
        assert sharded.case(op).reproduces(), op
    zipped = sharded.case("ZipMap")
    rows = onnx.SequenceProto.FromString(zipped.file("output", 0).read_bytes()).map_values
    assert numpy_helper.to_dict(rows[1])[7] == zipped.inputs["input_0"][1, 1]
    vectorized = sharded.case("DictVectorizer")
    assert vectorized.outputs[0][0, 1] == vectorized.inputs["input_0"][2]
    assert sharded.case("SequenceInsert").inputs["input_0"] == []


def test_a_sparse_weight_stays_sparse(opgrid):
    model = model_from("(float[2,3] x) => (float[2,3] y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.float32([5, 6]), "w")
    indices = numpy_helper.from_array(np.int64([[0, 1], [1, 2]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 3]))
    case = Sharded(opgrid, model).case("Add")
    assert len(case.model.graph.sparse_initializer) == 1
    assert agree(case.outputs[0], case.inputs["input_0"] + [[0, 5, 0], [0, 0, 6]])
    assert case.reproduces()


def test_bfloat16_has_a_reference(opgrid):
    model = model_from("(bfloat16[9] a, bfloat16[9] b) => (bfloat16[9] y) { y = Mul(a, b) }", 14)
    case = Sharded(opgrid, model).case("Mul")
    assert case.outputs[0].dtype == ml_dtypes.bfloat16
    assert np.array_equal(case.outputs[0], case.inputs["input_0"] * case.inputs["input_1"])


def test_a_float8_input_is_generated(opgrid):
    model = model_from("(float8e4m3fn[9] a) => (float[9] y) { y = Cast<to = 1>(a) }", 19)
    case = Sharded(opgrid, model).case("Cast")
    assert np.array_equal(case.outputs[0], case.inputs["input_0"].astype(np.float32))
    assert "weak" not in case.entry


def test_the_newest_opset_has_a_reference(opgrid):
    newest = onnx.defs.onnx_opset_version()
    model = model_from("(float[9] a) => (float[9] y) { y = Neg(a) }", newest)
    case = Sharded(opgrid, model).case("Neg")
    assert case.model.opset_import[0].version == newest
    assert np.array_equal(case.outputs[0], -case.inputs["input_0"])


def test_a_function_falls_back_on_its_default_attribute(opgrid):
    function = """<domain: "f", opset_import: ["" : 16]>
      F <slope: float = 0.25> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"""
    graph = "(float[9] x) => (float[9] y) { y = f.F(x) }"
    sharded = Sharded(opgrid, model_from(graph, 16, imports=', "f" : 1', functions=function))
    assert sharded.case("LeakyRelu").entry["traits"]["alpha"] == "0.25"


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = Add(x, nowhere)", "'nowhere' has no value"),
        ("y = Add(x, b)  b = Neg(y)", "cycle"),
        ("y = Add(x, i)", "inconsistent type"),
        ("y = Add<colour = 1>(x, x)", "colour"),
        ("y = Add(x, x)  ok = Add(y, y)", "is taken"),
        ("y = Gelu(x)", "opset 13 has no Gelu"),
    ],
)
def test_an_invalid_node_is_skipped_with_its_cause(opgrid, nodes, cause):
    graph = f"(float[2] x) => (float[2] y, float[2] ok) {{ ok = Relu(x)  {nodes} }}"
    sharded = Sharded(opgrid, model_from(graph, i=[1, 2]))
    assert any(cause in reason for reason in sharded.skipped().values()), sharded.skipped()
    assert sharded.model()["defect"]
    assert sharded.case("Relu").reproduces()
