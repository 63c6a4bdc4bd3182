"""Runs edit and merge, and judges what they wrote with ONNX's own checker and runtime."""

import numpy as np
import onnx

from support.cases import floats, model_from, run_on_runtime

CHAIN = """(float[n, 3] x) => (float[n, 3] y) {
    [scale] a = Mul(x, w)
    [leaky] b = LeakyRelu<alpha = 0.1>(a)
    [tanh] y = Tanh(b)
}"""
X = floats(2, 3, seed=7)
W = floats(3, seed=8)


def chain():
    return model_from(CHAIN, w=W)


def write(opgrid, command, *arguments, status=0):
    """Returns the finished process, with the checked result as its `model` and `path`."""
    path = opgrid.folder / "out.onnx"
    path.unlink(missing_ok=True)
    done = opgrid.run(command, *arguments, "-o", path, status=status)
    done.path = path
    assert path.exists() == (done.returncode < 2), done.stdout + done.stderr
    if done.returncode == 0:
        onnx.checker.check_model(path)
    if path.exists():
        done.model = onnx.load(path, load_external_data=False)
    return done


def as_file(opgrid, model, name="in.onnx"):
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, opgrid.folder / name)
        return opgrid.folder / name
    return model


def edit(opgrid, model, *edits, status=0):
    return write(opgrid, "edit", as_file(opgrid, model), *edits, status=status)


def refusal(opgrid, model, *edits):
    return edit(opgrid, model, *edits, status=2).stderr


def ops(graph):
    return [node.op_type for node in graph.node]


def names(entries):
    return [entry.name for entry in entries]


def shape(info):
    return [size.dim_param or size.dim_value for size in info.type.tensor_type.shape.dim]


def assert_gives(path, inputs, *expected):
    for actual, wanted in zip(run_on_runtime(path, inputs), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-6, strict=False)
        assert actual.shape == np.shape(wanted)
