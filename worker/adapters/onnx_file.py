"""What adapters need to know of a case's graph, for toolchains that come with the onnx package."""

from __future__ import annotations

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
        graph = self._model.graph
        return [Node(n.name, n.op_type, tuple(n.input), tuple(n.output)) for n in graph.node]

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

    def _inputs(self, model: Any) -> list[tuple[Any, tuple[int, ...]]]:
        given = self._case.inputs
        return [
            (value.type.tensor_type, given[value.name].shape)
            for value in model.graph.input
            if isinstance(given.get(value.name), np.ndarray)
        ]


def _reads(graph: Any, tensor: str) -> bool:
    return any(output.name == tensor for output in graph.output) or any(
        tensor in node.input or any(_reads(attribute.g, tensor) for attribute in node.attribute)
        for node in graph.node
    )
