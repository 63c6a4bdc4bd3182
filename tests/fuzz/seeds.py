"""Writes a few valid inputs for each fuzz target into the folder named."""

import io
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def seeds():
    arrays = [np.ones((2, 3), ">f4"), np.ones((2, 3), np.int8).T, np.array(["a", "größe"])]
    tensor = numpy_helper.from_array(np.float32([1, 2]), "w")
    words = helper.make_tensor("s", onnx.TensorProto.STRING, [1], [b"a"])
    indices = numpy_helper.from_array(np.int64([[0, 1], [1, 0]]))
    external = onnx.TensorProto(name="e", data_type=1, data_location=onnx.TensorProto.EXTERNAL)
    external.external_data.add(key="location", value="a/b.data")
    external.external_data.add(key="offset", value="8")
    body = helper.make_graph([helper.make_node("Neg", ["w"], ["n"])], "b", [], [], [words])
    node = helper.make_node("If", ["c"], ["y"], then_branch=body)
    messages = {
        "model": [helper.make_model(helper.make_graph([node], "g", [], [], [tensor, external]))],
        "sparse": [helper.make_sparse_tensor(tensor, indices, [2, 2])],
        "value": [
            tensor,
            words,
            numpy_helper.from_list([np.int64([1]), np.int64([2, 3])]),
            numpy_helper.from_dict({1: np.array(0.5, np.float32)}),
            numpy_helper.from_optional(np.float32([1])),
        ],
    }
    return {
        "npy": [npy(array) for array in arrays],
        "shape": [b"1,3,224", b"1x3x224", b"torch.Size([1, 3])"],
        **{name: [each.SerializeToString() for each in found] for name, found in messages.items()},
    }


for target, contents in seeds().items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for index, content in enumerate(contents):
        (folder / f"seed{index}").write_bytes(content)
