import numpy as np
import onnx
import pytest

from support.cases import model_from, run_on_runtime
from support.editing import X, assert_gives, edit, names, ops, refusal


def test_only_the_last_used_slot_of_each_match_is_multiplied(opgrid):
    graph = """(float[2, 3] x) => (float[2, 3] y, float[2, 3] z) {
        [twice] t = Div(x, x)
        [clip] y = Clip(t, low, "")
        [other] z = Neg(x)
    }"""
    model = model_from(graph, low=np.float32(2))
    done = edit(opgrid, model, "--break-fusion", "twice|clip")
    first, twice, second, clip, other = done.model.graph.node
    assert ops(done.model.graph) == ["Mul", "Div", "Mul", "Clip", "Neg"]
    assert list(twice.input) == ["x", first.output[0]]
    assert list(clip.input) == ["t", second.output[0], ""]
    assert (first.input[0], second.input[0], other.input[0]) == ("x", "low", "x")
    assert_gives(done.path, {"x": X}, *run_on_runtime(model, {"x": X}))


@pytest.mark.parametrize(
    ("element", "opset"), [("float16", 13), ("double", 13), ("int64", 13), ("uint8", 14)]
)
def test_the_one_has_the_inputs_type(opgrid, element, opset):
    model = model_from(
        f"({element}[2] x) => ({element}[2] y) {{ t = Abs(x) y = Max(x, t) }}", opset
    )
    done = edit(opgrid, model, "--break-fusion", "Max")
    onnx.checker.check_model(done.model, full_check=True)
    (one,) = done.model.graph.initializer
    assert (one.data_type, one.dims) == (model.graph.input[0].type.tensor_type.elem_type, [])
    assert "bit for bit" in done.stdout


@pytest.mark.parametrize(
    ("element", "message"), [("uint8", "in opset 14, but not in 13"), ("bool", "in no opset")]
)
def test_a_type_that_mul_does_not_take_is_refused(opgrid, element, message):
    model = model_from(f"({element}[2] x) => ({element}[2] y) {{ y = Identity(x) }}")
    assert message in refusal(opgrid, model, "--break-fusion", "Identity")


@pytest.mark.parametrize(("ir_version", "opset"), [(3, 6), (3, 8), (10, 13)])
def test_a_node_in_a_subgraph_gets_its_mul_there(opgrid, ir_version, opset):
    graph = """(float[2, 3] x, bool c) => (float[2, 3] y) {
        y = If(c) <then_branch = t () => (float[2, 3] u) { u = Neg(x) },
                   else_branch = e () => (float[2, 3] v) { v = Abs(x) }>
    }"""
    model = model_from(graph, opset)
    model.ir_version = ir_version
    done = edit(opgrid, model, "--break-fusion", "Neg")
    assert ops(done.model.graph.node[0].attribute[0].g) == ["Mul", "Neg"]
    assert done.model.ir_version == ir_version
    assert "bit for bit" in done.stdout


def test_doing_it_twice_finds_new_names(opgrid):
    model = model_from("(float[2] x) => (float[2] y) { [n] y = Neg(x) }")
    done = edit(opgrid, model, "--break-fusion", "^n$", "--break-fusion", "[n]$")
    assert len(set(names(done.model.graph.node))) == 3


def test_random_outputs_are_compared_on_the_same_draws(opgrid):
    model = model_from("(float[2] x) => (float[2] y) { r = RandomNormalLike(x) y = Add(x, r) }")
    assert "bit for bit" in edit(opgrid, model, "--break-fusion", "Add").stdout
    other_draws = ("--replace", "RandomNormalLike", "out0 = RandomUniformLike(in0)")
    assert "'y' is random" in edit(opgrid, model, *other_draws).stdout
