"""ONNX's own node tests, as models that a user could ship: settings are constants, data is fed."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnx.backend.test

FOLDER = Path(onnx.backend.test.__file__).parent / "data/node"
# Floats that are settings, by their names in the schemas. So is each later input of another type.
SETTINGS = {"roi", "scales", "min", "max", "constant_value", "ratio", "values", "window"}
RANDOM = {"Bernoulli", "Multinomial", "RandomUniformLike", "RandomNormalLike"}


class NodeTest(NamedTuple):
    name: str
    op: str
    model: onnx.ModelProto
    inputs: dict
    outputs: dict


def read_tensors(folder, side, declared):
    files = (folder / f"test_data_set_0/{side}_{at}.pb" for at in range(len(declared)))
    arrays = (onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files)
    return {each.name: array for each, array in zip(declared, arrays, strict=True)}


def is_setting(graph, name, array):
    if name == graph.input[0].name:
        return False
    if array.dtype.kind in "iu" or (array.dtype == bool and array.ndim == 0):
        return True
    for node in graph.node:
        if name in node.input and onnx.defs.has(node.op_type):
            formal = onnx.defs.get_schema(node.op_type).inputs
            return formal[min(list(node.input).index(name), len(formal) - 1)].name in SETTINGS
    return False


def has_fixed_outputs(model):
    """By inference alone, since each test declares the shapes that its own data gives."""
    if len(model.graph.node) > 1:
        return True
    bare = onnx.ModelProto.FromString(model.SerializeToString())
    for output in bare.graph.output:
        output.type.tensor_type.ClearField("shape")
    tensors = [
        each.type.tensor_type for each in onnx.shape_inference.infer_shapes(bare).graph.output
    ]
    return all(size.HasField("dim_value") for tensor in tensors for size in tensor.shape.dim)


def load(folder):
    """None unless its data is float32, its outputs have fixed shapes, and nothing is random."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    if not all(each.type.HasField("tensor_type") for each in [*graph.input, *graph.output]):
        return None
    inputs = read_tensors(folder, "input", graph.input)
    for declared in [
        each for each in graph.input if is_setting(graph, each.name, inputs[each.name])
    ]:
        graph.initializer.append(
            onnx.numpy_helper.from_array(inputs.pop(declared.name), declared.name)
        )
        graph.input.remove(declared)
    model.ir_version = max(model.ir_version, 4)
    outputs = read_tensors(folder, "output", graph.output)
    ops = [node.op_type for node in graph.node]
    is_random = RANDOM & set(ops) or (
        "training_dropout" in folder.name and "zero_ratio" not in folder.name
    )
    if (
        {array.dtype for array in inputs.values()} != {np.dtype("float32")}
        or any(array.dtype.name not in ("float32", "int64", "bool") for array in outputs.values())
        or is_random
        or not has_fixed_outputs(model)
    ):
        return None
    name = folder.name.removeprefix("test_")
    return NodeTest(name, ops[0] if len(ops) == 1 else "several nodes", model, inputs, outputs)


def list_tests():
    return [test for folder in sorted(FOLDER.iterdir()) if (test := load(folder))]
