"""Each edit, judged by running what it wrote."""

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from, run_on_runtime
from support.editing import W, X, assert_gives, chain, edit, names, ops, refusal, shape

A = X * W
B = np.where(A > 0, A, np.float32(0.1) * A)
BRANCHES = """(float[2, 3] x, bool c) => (float[2, 3] y) {
    [relu] r = Relu(x)
    y = If(c) <
        then_branch = t () => (float[2, 3] u) { [inner] n = Neg(r) u = Add(n, r) },
        else_branch = e () => (float[2, 3] v) { v = Div(x, r) }>
}"""


def test_edits_apply_in_the_order_typed(opgrid):
    done = edit(
        opgrid,
        chain(),
        *("--rename", "b=first", "--insert", "first = Neg(first)"),
        *("--rename", "first=second", "--set", "leaky", "alpha=1", "--add-output", "second"),
    )
    assert_gives(done.path, {"x": X}, np.tanh(-A), -A)
    assert names(done.model.graph.output) == ["y", "second"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y = Neg(y)", -np.tanh(B)),
        ("x = Abs(x); x = Neg(x)", np.tanh(np.where(W < 0, 1, 0.1) * -abs(X) * W)),
        ('k = Constant<value = float {2}>() "b" = Mul(b, k)', np.tanh(2 * B)),
        ("b = Identity(a)", np.tanh(A)),
    ],
)
def test_insert_redirects_the_readers_of_what_it_assigns(opgrid, text, expected):
    done = edit(opgrid, chain(), "--insert", text)
    assert_gives(done.path, {"x": X}, expected)
    assert names(done.model.graph.output) == ["y"]
    assert "the values changed" in done.stdout


def test_insert_reaches_into_subgraphs_and_their_captures(opgrid):
    done = edit(opgrid, model_from(BRANCHES), "--insert", "r = Exp(r)", "--insert", "n = Abs(n)")
    assert_gives(done.path, {"x": X, "c": np.array(True)}, 2 * np.exp(np.maximum(X, 0)))


@pytest.mark.parametrize(("node", "expected"), [("leaky", np.tanh(A)), ("tanh", B)])
def test_remove_passes_the_first_input_on(opgrid, node, expected):
    done = edit(opgrid, chain(), "--remove", node)
    assert len(done.model.graph.node) == 2
    assert names(done.model.graph.output) == ["y"]
    assert_gives(done.path, {"x": X}, expected)


def test_removing_everything_leaves_an_identity_and_no_weights(opgrid):
    done = edit(opgrid, chain(), "--remove", ".")
    assert ops(done.model.graph) == ["Identity"]
    assert not done.model.graph.initializer


def test_replace_fills_in_each_nodes_slots(opgrid):
    text = "t = Neg(in0) out0 = Exp(t)"
    done = edit(opgrid, chain(), "--replace", "leaky|tanh", text)
    assert_gives(done.path, {"x": X}, np.exp(-np.exp(-A)))
    assert {"leaky", "tanh"} < set(names(done.model.graph.node))


def test_an_equivalent_replacement_is_reported_as_such(opgrid):
    done = edit(opgrid, chain(), "--replace", "scale", "out0 = Mul(in1, in0)")
    assert "verified: the same values" in done.stdout


def test_attributes_take_their_type_from_the_schema(opgrid):
    graph = "(float[1,1,4,4] x) => (float[1,1,2,2] y) { y = MaxPool<kernel_shape=[3,3]>(x) }"
    done = edit(
        opgrid,
        model_from(graph),
        *("--set", "op:MaxPool", "kernel_shape=2,2", "--set", "#0", "auto_pad = SAME_UPPER"),
    )
    assert shape(done.model.graph.output[0]) == [1, 1, 4, 4]
    done = edit(opgrid, done.model, "--unset", "y", "auto_pad")
    assert shape(done.model.graph.output[0]) == [1, 1, 3, 3]


def test_rename_follows_captures_and_the_users_inputs(opgrid):
    done = edit(
        opgrid,
        model_from(BRANCHES),
        *(
            "--value",
            "c=0",
            "--rename",
            "c=flag",
            "--rename",
            "r=/a b/中",
            "--rename",
            "relu=first",
        ),
    )
    assert "bit for bit" in done.stdout
    assert names(done.model.graph.input) == ["x", "flag"]
    assert names(done.model.graph.node)[0] == "first"
    assert_gives(done.path, {"x": X, "flag": np.array(True)}, np.zeros((2, 3)))


@pytest.mark.parametrize("option", ["x=5x3", "n=5"])
def test_a_fixed_shape_reaches_the_outputs(opgrid, option):
    graph = edit(opgrid, chain(), "--shape", option).model.graph
    assert shape(graph.input[0]) == shape(graph.output[0]) == [5, 3]


def test_a_computed_shape_is_fixed_only_if_the_data_has_no_say(opgrid):
    graph = "(float[n, 3] x) => (float[p, q] y) { s = Shape(x) t = Reshape(x, s) y = %s(t) }"
    done = edit(opgrid, model_from(graph % "Transpose", 11), "--shape", "n=5")
    assert shape(done.model.graph.output[0]) == [3, 5]
    graph = graph.replace("float[p", "int64[p")
    done = edit(opgrid, model_from(graph % "NonZero", 11), "--shape", "n=5")
    assert shape(done.model.graph.output[0])[1] == "q"


def test_a_shape_that_the_model_cannot_take_is_refused(opgrid):
    assert "cannot run" in refusal(opgrid, chain(), "--shape", "x=2,4")
    assert "cannot be [3]" in refusal(opgrid, chain(), "--shape", "x=3")


def test_a_subgraph_is_extracted_and_verified(opgrid):
    done = edit(opgrid, chain(), "--from", "a", "--to", "b")
    graph = done.model.graph
    assert (names(graph.input), ops(graph), names(graph.output)) == (["a"], ["LeakyRelu"], ["b"])
    assert not graph.initializer
    assert shape(graph.input[0]) == ["n", 3]
    assert "bit for bit" in done.stdout
    assert_gives(done.path, {"a": A}, B)


def test_cutting_an_output_drops_what_only_it_needs(opgrid):
    done = edit(opgrid, chain(), "--add-output", "a", "--remove-output", "y")
    assert ops(done.model.graph) == ["Mul"]


def test_the_type_of_a_contrib_operators_output_comes_from_running_it(opgrid):
    graph = """(float[2, 3] x) => (float[2, 3] y) {
        g = com.microsoft.Gelu(x) [second] y = com.microsoft.Gelu(g)
    }"""
    model = model_from(graph, imports=', "com.microsoft" : 1')
    done = edit(opgrid, model, "--add-output", "g", "--break-fusion", "second")
    assert done.model.graph.output[1].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    assert "bit for bit" in done.stdout


@pytest.mark.parametrize(("old", "new"), [(11, 18), (18, 11)])
def test_an_opset_is_converted_in_both_directions(opgrid, old, new):
    mean = "ReduceMean<axes = [2]>(s)" if old < 18 else "ReduceMean(s, axes)"
    graph = f"(float[2,3,4] x) => (float[2,3,1] y) {{ [soft] s = Softmax<axis=1>(x) y = {mean} }}"
    model = model_from(graph, old, **({} if old < 18 else {"axes": [2]}))
    model.graph.node[0].metadata_props.add(key="kept", value="yes")
    done = edit(opgrid, model, "--opset", new)
    assert done.model.opset_import[0].version == new
    inputs = {"x": floats(2, 3, 4)}
    assert_gives(done.path, inputs, *run_on_runtime(model, inputs))
    (softmax,) = (node for node in done.model.graph.node if node.name == "soft")
    assert softmax.metadata_props[0].value == "yes"


def test_a_legacy_broadcast_keeps_its_axis(opgrid):
    graph = "(float[1,3,3] x) => (float[1,3,3] y) { y = Add<broadcast = 1, axis = 1>(x, w) }"
    x = floats(1, 3, 3)
    assert_gives(
        edit(opgrid, model_from(graph, 6, w=W), "--opset", 13).path, {"x": x}, x + W[:, None]
    )


def test_constants_in_newer_forms_are_converted_down(opgrid):
    graph = "(float[2,3] x) => (float[2,3] y) { k = Constant<value_float = 2.0>() y = Mul(x, k) }"
    assert_gives(edit(opgrid, model_from(graph), "--opset", 11).path, {"x": X}, 2 * X)


@pytest.mark.parametrize(("op", "opset"), [("Upsample", 9), ("Resize", 10)])
def test_an_old_resize_keeps_its_coordinates(opgrid, op, opset):
    graph = f'(float[1,1,3,3] x) => (float[1,1,6,6] y) {{ y = {op}<mode = "linear">(x, s) }}'
    model, inputs = model_from(graph, opset, s=np.float32([1, 1, 2, 2])), {"x": floats(1, 1, 3, 3)}
    assert_gives(edit(opgrid, model, "--opset", 13).path, inputs, *run_on_runtime(model, inputs))


def test_an_old_hardmax_still_takes_the_trailing_axes_together(opgrid):
    model = model_from("(float[2, 3, 3] x) => (float[2, 3, 3] y) { y = Hardmax(x) }", 11)
    x = floats(2, 3, 3)
    largest = np.float32(x == x.max(axis=(1, 2), keepdims=True))
    assert_gives(edit(opgrid, model, "--opset", 13).path, {"x": x}, largest)


def test_a_conversion_that_changes_the_values_is_not_written(opgrid):
    # Before opset 7 the slope goes along the channels, which ONNX's converter overlooks.
    graph = "(float[2, 3, 3] x) => (float[2, 3, 3] y) { y = PRelu(x, slope) }"
    model = model_from(graph, 6, slope=np.float32([1, 2, 3]))
    assert "should have kept the values" in refusal(opgrid, model, "--opset", 7)
    assert "should have kept" in edit(opgrid, model, "--opset", 7, "--force", status=1).stdout


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (("--remove", "leeky"), "the nearest are 'leaky'"),
        (("--remove", "Mul"), "write op:Mul"),
        (("--break-fusion", "("), "no regular expression"),
        (("--break-fusion", ""), "the pattern is empty"),
        (("--to", "tanh"), "is a node, not a value; it gives 'y'"),
        (("--rename", "a=b"), "a value is already named 'b'"),
        (("--rename", "scalle=s"), "the nearest are 'scale'"),
        (("--insert", "t = Relu(a)"), "nothing reads the inserted 't'"),
        (("--insert", "a = Relu(missing)"), "there is no value 'missing'"),
        (("--insert", "a = Relu(a"), "column 11"),
        (("--insert", "a = Add(a, y)"), "cycle"),
        (("--insert", "a = Add(a, a, a)"), "not valid ONNX"),
        (("--insert", "a = Cast<to = 7>(a)"), "cannot run"),
        (("--replace", "leaky", "t = Relu(in0)"), "assign out0"),
        (("--set", "leaky", "alfa=1"), "it has 'alpha'"),
        (("--set", "leaky", "alpha=high"), "takes float"),
        (("--remove-output", "y"), "no output would be left"),
        (("--opset", "99"), "opsets go from 1"),
        (("--value", "z=1"), "the inputs are x"),
    ],
)
def test_a_bad_edit_is_explained_and_writes_nothing(opgrid, edits, message):
    assert message in refusal(opgrid, chain(), *edits)
