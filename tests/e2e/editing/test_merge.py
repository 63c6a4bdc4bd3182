import numpy as np
import pytest
from onnx import helper, numpy_helper

from support.cases import floats, model_from, run_on_runtime
from support.editing import CHAIN, X, as_file, assert_gives, names, shape, write


def merge(opgrid, models, *options, status=0):
    files = [as_file(opgrid, model, f"m{index}.onnx") for index, model in enumerate(models)]
    return write(opgrid, "merge", *files, *options, status=status)


def assert_sums(opgrid, *models):
    done = merge(opgrid, models)
    parts = [run_on_runtime(model, {model.graph.input[0].name: X})[0] for model in models]
    assert_gives(done.path, {models[0].graph.input[0].name: X}, sum(parts))
    assert "verified: the same values as the separate models" in done.stdout
    return done.model


def unary(body, *arguments, **options):
    return model_from(f"(float[2, 3] x) => (float[2, 3] y) {{ {body} }}", *arguments, **options)


@pytest.mark.parametrize(
    ("options", "combine"),
    [
        (("sum",), lambda parts: [sum(parts)]),
        (("mean",), lambda parts: [sum(parts) / 3]),
        (("concat",), lambda parts: [np.concatenate(parts)]),
        (("concat", "--axis", "-1"), lambda parts: [np.concatenate(parts, 1)]),
        (("none",), lambda parts: parts),
    ],
)
def test_each_combination(opgrid, options, combine):
    models = [model_from(CHAIN, w=floats(3, seed=seed)) for seed in range(3)]
    done = merge(opgrid, models, "--combine", *options)
    assert_gives(done.path, {"x": X}, *combine([run_on_runtime(m, {"x": X})[0] for m in models]))
    assert "verified: the same values" in done.stdout
    outputs = ["m0/y", "m1/y", "m2/y"] if options == ("none",) else ["y"]
    assert names(done.model.graph.output) == outputs


def test_the_same_file_twice_with_empty_slots_and_captures(opgrid):
    model = unary(
        """t = Clip(x, "", high)
        y = If(c) <then_branch = a () => (float[2, 3] u) { u = Add(t, x) },
                   else_branch = b () => (float[2, 3] u) { u = Neg(t) }>""",
        high=np.float32(0.25),
        c=True,
    )
    path = as_file(opgrid, model)
    done = write(opgrid, "merge", path, path)
    assert_gives(done.path, {"x": X}, 2 * (np.minimum(X, 0.25) + X))
    assert list(done.model.graph.node[2].input) == ["x", "", "in_2/high"]


def test_functions_of_one_name_keep_their_own_bodies(opgrid):
    def calling(op):
        header = '<domain: "f", opset_import: ["" : 13, "f" : 1]>'
        functions = f"""{header} Inner (a) => (b) {{ b = {op}(a) }}
                        {header} Outer (a) => (b) {{ b = f.Inner(a) }}"""
        return unary("y = f.Outer(x)", imports=', "f" : 1', functions=functions)

    assert len(assert_sums(opgrid, calling("Exp"), calling("Sin")).functions) == 4
    assert len(assert_sums(opgrid, calling("Exp"), calling("Exp")).functions) == 2


def test_opsets_and_ir_versions_are_aligned(opgrid):
    old = unary("s = Softmax<axis = 0>(x) y = Mul(s, w)", 8, w=floats(3))
    old.graph.input.append(helper.make_tensor_value_info("w", 1, [3]))
    old.ir_version = 3
    merged = assert_sums(opgrid, old, unary("y = Softmax<axis = 0>(x)", 18))
    assert merged.opset_import[0].version == 18
    assert names(merged.graph.input) == ["x"]


def test_sparse_weights(opgrid):
    model = unary("y = Add(x, w)")
    values = numpy_helper.from_array(np.float32([5]), "w")
    indices = numpy_helper.from_array(np.int64([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3]))
    assert_sums(opgrid, model, model)


def test_lone_inputs_are_shared_whatever_their_names(opgrid):
    other = model_from("(float[batch, 3] image) => (float[batch, 3] z) { z = Exp(image) }")
    merged = assert_sums(opgrid, other, unary("y = Neg(x)"))
    assert [(info.name, shape(info)) for info in merged.graph.input] == [("image", [2, 3])]


def test_outputs_pair_by_name_and_other_inputs_stay_apart(opgrid):
    first = "(float[1] x, float[1] k) => (float[1] p, float[1] q) { p = Add(x, k) q = Neg(x) }"
    second = "(float[1] x) => (float[1] q, float[1] p) { q = Neg(x) p = Abs(x) }"
    done = merge(
        opgrid, [model_from(first), model_from(second)], "--prefix", "a_", "--prefix", "b_"
    )
    assert_gives(done.path, {"x": np.float32([1]), "a_k": np.float32([10])}, [12], [-2])


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("(float[2, 4] x) => (float[2, 3] y) { y = Neg(x) }", "'y' of "),
        ("(int64[2, 3] x) => (float[2, 3] y) { y = Cast<to = 1>(x) }", "takes int64 [2, 3]"),
        ("(float[2, 3] x) => (float[1, 1] y) { y = ReduceSum(x) }", "is float32 [1, 1]"),
        ("(float[2, 3] x) => (bool[2, 3] y) { y = IsNaN(x) }", "cannot be combined"),
        ("(float[2, 3] x) => (float[2, 3] y, float[2, 3] x) { y = Neg(x) }", "numbers of outputs"),
        ("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, x, x) }", "m1.onnx is not valid"),
        ("(float[2, 3] a, float[2, 3] b) => (float[2, 3] y) { y = Add(a, b) }", "share no input"),
    ],
)
def test_models_that_do_not_fit_are_refused(opgrid, other, message):
    assert message in merge(opgrid, [unary("y = Neg(x)"), model_from(other)], status=2).stderr


def test_a_broadcast_that_only_a_run_shows_is_refused(opgrid):
    rows = "(float[n, 3] x) => (float[m, 3] y) { y = Concat<axis = 0>(x, x) }"
    first = "(float[n, 3] x) => (float[m, 3] y) { y = ReduceMax<axes = [0]>(x) }"
    assert "different shapes" in merge(opgrid, map(model_from, (rows, first)), status=2).stderr


@pytest.mark.parametrize(
    "names",
    [
        [("x", "z", "box", "score"), ("x", "z", "score", "other")],
        [("left", "right", "p", "q"), ("right", "left", "p", "q"), ("a", "b", "p", "q")],
    ],
)
def test_names_are_never_crossed(opgrid, names):
    graph = """(float[2] {0}, float[2] {1}) => (float[2] {2}, float[2] {3}) {{
        {2} = Neg({0})  {3} = Abs({1})
    }}"""
    models = [model_from(graph.format(*own)) for own in names]
    assert "is in one place in" in merge(opgrid, models, status=2).stderr
