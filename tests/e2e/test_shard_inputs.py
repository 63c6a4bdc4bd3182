"""What is chosen with no options, and options as people type them."""

import numpy as np
import onnx
import pytest

from support.cases import Sharded, floats, model_from

NAME = "serving_default_x:0"


def relu(declared="float[batch,3,height,?]"):
    return model_from(f'({declared} "{NAME}") => ({declared} y) {{ y = Identity("{NAME}") }}')


def fed(opgrid, model, *options):
    return Sharded(opgrid, model, *options).case("Identity").inputs["input_0"]


@pytest.mark.parametrize("typed", ["2,3,5,7", "2x3x5x7", "[2, 3, 5, 7]"])
def test_shapes_as_people_type_them(opgrid, typed):
    assert fed(opgrid, relu(), "--shape", f"{NAME}={typed}").shape == (2, 3, 5, 7)


def test_a_named_dimension_is_set_in_every_input(opgrid):
    model = model_from(
        "(float[n,2] a, float[n,3] b) => (float[n,5] y) { y = Concat<axis=1>(a, b) }"
    )
    for option in ["n=6", "a=6,2"]:
        assert Sharded(opgrid, model, "--shape", option).case("Concat").outputs[0].shape == (6, 5)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (
            ["--shape", "x=1,3,4,4"],
            f"the inputs are {NAME}; the named dimensions are batch, height",
        ),
        (["--shape", f"{NAME}=1,4,4,4"], "takes [batch, 3, height, ?], not [1, 4, 4, 4]"),
        (["--shape", f"{NAME}=-1,3,4,4"], "whole numbers from 0 up"),
        (["--shape", f"{NAME}=1,3,99999,99999"], "limit of 2 GiB"),
        (["--shape", "1,3,4,4"], "write it as NAME="),
        (["--shape", "batch=1,2"], "give it one size"),
        (["--shape", "batch=1", "--shape", "batch=2"], "already sets"),
        (["--value", f"{NAME}=much"], "not one number"),
        (["--input", f"{NAME}=absent.npy"], "absent.npy"),
    ],
)
def test_a_wrong_option_says_what_is_right(opgrid, option, message):
    assert message in Sharded(opgrid, relu(), *option, status=2).stderr


def test_an_option_needs_only_one_model_with_its_input(opgrid):
    other = model_from("(float[2] a) => (float[2] y) { y = Neg(a) }")
    sharded = Sharded(opgrid, relu(), other, "--value", "a=1.5")
    assert sharded.case("Neg").outputs[0].tolist() == [-1.5, -1.5]


def test_a_value_must_fit_the_type(opgrid):
    assert fed(opgrid, relu("int64"), "--value", f"{NAME}={2**62 + 1}") == 2**62 + 1
    assert not fed(opgrid, relu("bool"), "--value", f"{NAME}=False")
    for value in ["256", "0.5", "-1"]:
        done = Sharded(opgrid, relu("uint8"), "--value", f"{NAME}={value}", status=2)
        assert "cannot hold" in done.stderr


@pytest.mark.parametrize(
    "saved",
    [np.asfortranarray, lambda x: x.astype(">f4"), lambda x: x.astype(np.float64)],
    ids=["fortran", "big-endian", "float64"],
)
def test_npy_files_as_numpy_saves_them(opgrid, saved):
    np.save(opgrid.folder / "x=1.npy", saved(floats(2, 3, 4, 5)))
    assert np.array_equal(fed(opgrid, relu(), "--input", f"{NAME}=x=1.npy"), floats(2, 3, 4, 5))


def test_strings_from_npy_and_pb(opgrid):
    words = np.array(["", "größe", "输入"])
    np.save(opgrid.folder / "x.npy", words)
    onnx.save_tensor(onnx.numpy_helper.from_array(words.astype(object)), opgrid.folder / "x.pb")
    for file in ["x.npy", "x.pb"]:
        assert fed(opgrid, relu("string[n]"), "--input", f"{NAME}={file}").tolist() == list(words)


@pytest.mark.parametrize(
    ("graph", "weights"),
    [
        (
            "(float[n,c,h,w] x) => (float[n,2] y) { a=Conv(x, k) b=Flatten(a) y=MatMul(b, m) }",
            {"k": floats(1, 5, 3, 3), "m": floats(26 * 26, 2)},
        ),
        (
            "(int64[1,9] x) => (float[1,9,2] y) { a = Add(x, x) y = Gather(t, a) }",
            {"t": floats(3, 2)},
        ),
        (
            """(float[1,sequence_length] new, float[1,past_sequence_length] past,
                float[1,total_sequence_length] mask) => (float[1,?] y)
               { a = Concat<axis=1>(past, new) y = Mul(a, mask) }""",
            {},
        ),
        ("(float[4,9] x) => (float[4,9] y) { y = Log(x) }", {}),
    ],
    ids=["fixed-by-weights", "computed-indices", "decoder-cache", "needs-positive"],
)
def test_inputs_that_the_model_can_run_on_are_found(opgrid, graph, weights):
    sharded = Sharded(opgrid, model_from(graph, **weights))
    assert sharded.skipped() == {}
    assert not any("weak" in case for case in sharded.entries.values())


def test_sizes_that_cannot_be_found_are_asked_for(opgrid):
    graph = "(float[1,n] x) => (float[1,2] y) { a = Relu(x) y = MatMul(a, m) }"
    sharded = Sharded(opgrid, model_from(graph, m=floats(1237, 2)))
    assert "--shape" in sharded.notes()
    assert "MatMul" in sharded.model()["defect"]
    assert sharded.ops() == {"Relu": 1}
