"""Converts an ONNX model with onnx2tf, and runs the result on LiteRT with the original's tensors.

onnx2tf moves the channels of some inputs and outputs to the last axis, and does not say of which.
Their shapes tell, so one whose shape would not tell is passed as a single row.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Iterable

import numpy as np
import onnx
import onnxsim
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_quantizer import Quantizer, recipe
from onnx2tf.onnx2tf import convert

_SOURCE = "net.onnx"
_FLOAT32 = Path("out/net_float32.tflite")
_INT8 = Path("out/net_int8.tflite")
_OF_QUANTISED_MODELS = {
    *("DequantizeLinear", "DynamicQuantizeLinear", "QuantizeLinear"),
    *("ConvInteger", "MatMulInteger", "QLinearConv", "QLinearMatMul"),
}
Shape = tuple[int, ...]


class BoundaryError(Exception):
    """A tensor cannot be passed to or from the converted model."""


def converted_name(name: str) -> str:
    return re.sub("^/", "wa/", name.replace(":", "__"))


def node_name(name: str, index: int) -> str:
    """onnx2tf names the tensors that it adds after their node."""
    return converted_name(name) or f"unnamed{index}"


def tensor_origins() -> dict[str, str]:
    """For the latest conversion: the ONNX tensor that each tensor stands for, where one does."""
    records = json.loads(Path("out/net_tensor_correspondence_report.json").read_bytes())["records"]
    return {each["resolved_tflite_tensor_name"]: each["onnx_output_name"] for each in records[::-1]}


class LiteModel:
    """It writes into the working folder. `example` has the inputs, for their shapes."""

    def __init__(self, model: Any, example: dict[str, Any], int8: bool):
        for index, node in enumerate(model.graph.node):
            node.name = node_name(node.name, index)
        # A model that is quantised already is converted as it is.
        self.is_quantised = any(node.op_type in _OF_QUANTISED_MODELS for node in model.graph.node)
        self.needs_quantising = int8 and not self.is_quantised
        self._model = _simplified(model, example)
        graph = self._model.graph
        self._outputs = [value.name for value in graph.output]
        self._shapes = {value.name: _declared_shape(value) for value in graph.output}
        self._shapes.update({name: x.shape for name, x in example.items()})
        #: The model's name for each input and output of the converted file.
        self._ports = {converted_name(name): name for name in self._shapes}
        for values, reshape in ((graph.input, _read_from_row), (graph.output, _write_to_row)):
            for value in values:
                if (shape := self._shapes.get(value.name)) and _hides_its_layout(shape):
                    row = f"{value.name}_opgrid_row_{len(self._ports)}"
                    self._ports[converted_name(row)] = value.name
                    reshape(graph, value, row, shape)

    def convert(self) -> Path:
        onnx.save(self._model, _SOURCE)
        _FLOAT32.unlink(missing_ok=True)
        # The quantiser feeds a model through its signature.
        options = {"output_signaturedefs": True, "verbosity": "warn"}
        options.update(not_use_onnxsim=True, not_use_opname_auto_generate=True)
        try:
            convert(_SOURCE, output_folder_path=str(_FLOAT32.parent), **options)
        except RuntimeError as error:
            # It may have failed only on the float16 file, which it writes afterwards.
            if not _FLOAT32.exists():
                raise (error.__cause__ or error) from None
        return _FLOAT32

    def quantise(self, samples: Iterable[dict[str, Any]]) -> Path:
        """After `convert`. This is Google's quantiser, since onnx2tf's fails on many models."""
        interpreter = Interpreter(str(_FLOAT32))
        (signature,) = interpreter.get_signature_list()
        ports = interpreter.get_signature_runner(signature).get_input_details()
        feeds = [
            {
                key: self._as_converted(port, each).astype(port["dtype"])
                for key, port in ports.items()
            }
            for each in samples
        ]
        quantiser = Quantizer(str(_FLOAT32), recipe.static_wi8_ai8())
        # With a scale for each channel, LiteRT's kernel gives only zeros, and Vela refuses it.
        quantiser.add_static_config(".*", "BATCH_MATMUL", 8, 8, "TENSORWISE")
        ranges = quantiser.calibrate({signature: feeds}, num_threads=1)
        _INT8.write_bytes(quantiser.quantize(ranges).quantized_model)
        return _INT8

    def load(self, file: Path, plain_kernels: bool = False) -> None:
        """The plain kernels are LiteRT's own, without XNNPACK."""
        plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        kernels = plain if plain_kernels else OpResolverType.AUTO
        self.interpreter = Interpreter(
            str(file), num_threads=1, experimental_op_resolver_type=kernels
        )
        self.interpreter.allocate_tensors()

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        for port in self.interpreter.get_input_details():
            x, (scale, zero) = self._as_converted(port, inputs), port["quantization"]
            if self.needs_quantising and scale:
                limits = np.iinfo(port["dtype"])
                x = np.clip(np.round(x / scale) + zero, limits.min, limits.max)
            self.interpreter.set_tensor(port["index"], x.astype(port["dtype"]))
        self.interpreter.invoke()
        ports = {self._output_of(y["name"]): y for y in self.interpreter.get_output_details()}
        return [self._as_original(name, ports) for name in self._outputs]

    def _output_of(self, port: str) -> str | None:
        """The quantiser adds a step after an operator that it leaves in floats."""
        return self._ports.get(port) or self._ports.get(port.removesuffix("_quantized"))

    def _as_converted(self, port: dict[str, Any], inputs: dict[str, Any]) -> Any:
        shape, x = tuple(port["shape"]), inputs.get(self._ports.get(port["name"], ""))
        if x is not None:
            if x.shape == shape or x.size == 1 or _hides_its_layout(x.shape):
                return x.reshape(shape)
            if _channels_last(x.shape) == shape:
                return np.moveaxis(x, 1, -1)
        raise BoundaryError(f"onnx2tf made an input '{port['name']}' of the shape {list(shape)}")

    def _as_original(self, name: str, ports: dict[str | None, Any]) -> Any:
        port = ports.get(name)
        if port is None:
            raise BoundaryError(f"onnx2tf dropped or renamed the output '{name}'")
        y, (scale, zero) = self.interpreter.get_tensor(port["index"]), port["quantization"]
        if self.needs_quantising and scale:
            y = (y.astype(np.float32) - zero) * np.float32(scale)
        shape = self._shapes[name]
        if shape is None or y.shape == shape:
            return y
        if _hides_its_layout(shape) and y.size == np.prod(shape):
            return y.reshape(shape)
        return np.moveaxis(y, -1, 1) if y.shape == _channels_last(shape) else y

    def has_unknown_layout(self, name: str, output: Any) -> bool:
        return self._shapes[name] is None and 3 <= output.ndim <= 5


def _simplified(model: Any, example: dict[str, Any]) -> Any:
    """As onnx2tf does with three runs of a command. It goes on too if that fails."""
    for value in model.graph.input:
        if value.name in example:
            _declare_shape(value, example[value.name].shape)
    try:
        model = onnxsim.simplify(model)[0]
    except Exception as error:
        print(f"onnxsim failed: {error}")
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def _declared_shape(value: Any) -> Shape | None:
    tensor = value.type.tensor_type
    is_known = tensor.HasField("shape") and all(each.dim_value > 0 for each in tensor.shape.dim)
    return tuple(each.dim_value for each in tensor.shape.dim) if is_known else None


def _declare_shape(value: Any, shape: Shape) -> None:
    element = value.type.tensor_type.elem_type
    value.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, shape))


def _channels_last(shape: Shape) -> Shape | None:
    return (shape[0], *shape[2:], shape[1]) if 3 <= len(shape) <= 5 else None


def _hides_its_layout(shape: Shape) -> bool:
    return _channels_last(shape) == shape and shape[1] > 1


def _reshape(graph: Any, source: str, result: str, shape: Shape) -> Any:
    sizes = onnx.numpy_helper.from_array(np.array(shape, np.int64), f"{result}_sizes")
    graph.initializer.append(sizes)
    return onnx.helper.make_node("Reshape", [source, sizes.name], [result], f"{result}_reshape")


def _read_from_row(graph: Any, value: Any, row: str, shape: Shape) -> None:
    graph.node.insert(0, _reshape(graph, row, value.name, shape))
    _make_a_row(graph, value, row, shape)


def _write_to_row(graph: Any, value: Any, row: str, shape: Shape) -> None:
    graph.node.append(_reshape(graph, value.name, row, (1, int(np.prod(shape)))))
    _make_a_row(graph, value, row, shape)


def _make_a_row(graph: Any, value: Any, row: str, shape: Shape) -> None:
    graph.value_info.append(value)
    value.name = row
    _declare_shape(value, (1, int(np.prod(shape))))
