"""What adapters need to know of a case's graph, for toolchains that come with the onnx package."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from opgrid_adapter import Case
from vendor_logs.placement import Node


class OnnxFile:
    def __init__(self, case: Case):
        self._case = case
        self._model = onnx.load(str(case.model), load_external_data=False)

    @property
    def nodes(self) -> list[Node]:
        return _nodes(self._model)

    def reads(self, tensor: str) -> bool:
        return _reads(self._model.graph, tensor)

    @property
    def has_open_shapes(self) -> bool:
        """Whether the model leaves an input's shape for its user to choose."""
        return any(
            [dim.dim_value for dim in tensor.shape.dim] != list(shape)
            for tensor, shape in self._inputs(self._model)
        )

    def with_fixed_shapes(self) -> bytes:
        """The model in one piece, declaring the shapes of the case's inputs."""
        model = onnx.load(str(self._case.model))
        if self.has_open_shapes:
            for tensor, shape in self._inputs(model):
                del tensor.shape.dim[:]
                for size in shape:
                    tensor.shape.dim.add(dim_value=size)
            model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        return bytes(model.SerializeToString())

    def without_scalar_inputs(self) -> bytes:
        """The model in one piece, with the shape [1] for each scalar input."""
        model = onnx.load_from_string(self.with_fixed_shapes())
        for tensor, shape in self._inputs(model):
            if not shape:
                tensor.shape.dim.add(dim_value=1)
        # Other tensors may gain an axis too.
        del model.graph.value_info[:]
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        return bytes(onnx.shape_inference.infer_shapes(model, data_prop=True).SerializeToString())

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the tensors whose shape follows from the shapes of the case's inputs."""
        model = onnx.load_from_string(self.with_fixed_shapes())
        graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
        shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
        for value in (*graph.input, *graph.value_info, *graph.output):
            tensor = value.type.tensor_type
            if tensor.HasField("shape") and all(d.HasField("dim_value") for d in tensor.shape.dim):
                shapes[value.name] = tuple(dim.dim_value for dim in tensor.shape.dim)
        return shapes

    def _inputs(self, model: Any) -> list[tuple[Any, tuple[int, ...]]]:
        given = self._case.inputs
        return [
            (value.type.tensor_type, given[value.name].shape)
            for value in model.graph.input
            if isinstance(given.get(value.name), np.ndarray)
        ]


def read_nodes(file: Path) -> list[Node]:
    """Of a model that a tool wrote."""
    return _nodes(onnx.load(str(file), load_external_data=False))


def _nodes(model: Any) -> list[Node]:
    return [Node(n.name, n.op_type, _all_inputs(n), tuple(n.output)) for n in model.graph.node]


def _all_inputs(node: Any) -> tuple[str, ...]:
    """Its own, and then those of the nodes in its subgraphs."""
    inner = (each for attribute in node.attribute for each in attribute.g.node)
    return (*node.input, *(name for each in inner for name in _all_inputs(each)))


def _reads(graph: Any, tensor: str) -> bool:
    return any(output.name == tensor for output in graph.output) or any(
        tensor in node.input or any(_reads(attribute.g, tensor) for attribute in node.attribute)
        for node in graph.node
    )
