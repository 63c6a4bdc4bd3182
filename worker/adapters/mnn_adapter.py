"""Alibaba's MNN, on the CPU."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

from opgrid_adapter import (
    Accepted,
    Case,
    InconclusiveError,
    Isolated,
    Settings,
    ToolError,
    UnsupportedError,
    serve,
    time_runs,
)
from vendor_logs import mnn as mnn_log
from vendor_logs import python

_CONVERTED = "model.mnn"
# On x86, MNN holds every quantised tensor as unsigned bytes, yet calls them int8.
_INT8_SHIFT = 128


class Converter:
    def convert(self, model: str) -> None:
        # MNN.tools, which wraps this, installs a logging package and reports usage.
        import _tools

        _tools.mnnconvert(
            ["mnnconvert", "-f", "ONNX", "--modelFile", model, "--MNNModel", _CONVERTED]
        )


class Runtime:
    def __init__(self) -> None:
        import MNN

        self._expr = MNN.expr
        self._nn = MNN.nn

    def load(self, outputs: list[str]) -> list[str]:
        """Returns the inputs that the converted model has."""
        high = self._expr.PrecisionMode.High
        self._module = self._nn.load_module_from_file(_CONVERTED, [], outputs, precision_mode=high)
        self._info = self._module.get_info()
        return list(self._info["inputNames"])

    def run(self, inputs: list[Any]) -> list[Any]:
        expr = self._expr
        types = {"float32": expr.float, "int32": expr.int, "uint8": expr.uint8}
        self._feed = [
            expr.const(value.reshape(-1), list(value.shape), expr.NCHW, types[value.dtype.name])
            for value in inputs
        ]
        return [self._read(output) for output in self._module.forward(self._feed)]

    def time(self) -> list[float]:
        return time_runs(lambda: self._module.forward(self._feed))

    def _read(self, output: Any) -> Any:
        if output.data_format == self._expr.NC4HW4:
            output = self._expr.convert(output, self._expr.NCHW)
        if 0 in output.shape:
            return np.zeros(output.shape, np.float32)
        return np.array(output.read()).reshape(output.shape)


class MnnAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(importlib.import_module("MNN").version())

    def run(self, case: Case) -> Accepted:
        with case.stage("import", ToolError), Isolated(Converter) as converter:
            _convert(converter, str(case.model))
        with Isolated(Runtime) as runtime:
            with case.stage("compile"):
                names = _load(runtime, list(case.output_types))
            # It does so for a random operator in a model that has no input.
            if not set(names) <= set(case.input_types):
                raise InconclusiveError("MNN's converter added an input that the model lacks")
            inputs = [_narrowed(case.tensors[name]) for name in names]
            with case.stage("run"):
                outputs = _run(runtime, inputs)
            case.time_in(runtime)
        return _read_back(case, outputs)


def _read_back(case: Case, outputs: list[Any]) -> Accepted:
    """Undoes the form in which MNN keeps a quantised tensor, which its binding does not."""
    values = dict(zip(case.output_types, outputs))
    # A sequence has no type, but nor has a tensor whose type is unknown.
    if None in case.output_types.values() and b"Sequence" in case.model.read_bytes():
        return Accepted("executed", values, doubt="MNN's binding gives a sequence as a flat tensor")
    types = {*case.input_types.values(), *case.output_types.values()}
    # Without inputs, an output may be weights that the converter has reordered for a Conv.
    if case.input_types and types.isdisjoint({"int8", "uint8"}):
        return Accepted("executed", values)
    # MNN's environment has no package that reads ONNX.
    model = case.model.read_bytes()
    quantises = b"QuantizeLinear" in model
    if not quantises and b"DequantizeLinear" not in model:
        return Accepted("executed", values)
    for name, value in values.items():
        if quantises and value.dtype == np.int8:
            unsigned = value.view(np.uint8)
            signed = case.output_types[name] == "int8"
            values[name] = unsigned.astype(np.int16) - _INT8_SHIFT if signed else unsigned
    doubt = "MNN's binding passes a quantised tensor in MNN's inner form and order"
    return Accepted("executed", values, doubt=doubt)


def _narrowed(value: Any) -> Any:
    """The converter makes every float type float32, and bool and int64 int32."""
    if value.dtype.name == "uint8":
        return value
    if value.dtype.kind == "f":
        return value.astype(np.float32)
    if value.dtype.name not in ("bool", "int32", "int64"):
        raise InconclusiveError(f"MNN's binding takes no {value.dtype.name} input")
    limits = np.iinfo(np.int32)
    return value.astype(np.int64).clip(limits.min, limits.max).astype(np.int32)


def _convert(converter: Isolated, model: str) -> None:
    with python.setup_faults(converter):
        converter.call("convert", model)
        # The binding drops the converter's status.
        if not mnn_log.converted(converter.log):
            raise UnsupportedError(mnn_log.complaint(converter.log))


def _load(runtime: Isolated, outputs: list[str]) -> Any:
    try:
        with python.setup_faults(runtime):
            return runtime.call("load", outputs)
    except ToolError as error:
        raise UnsupportedError(f"{mnn_log.complaint(runtime.log)}\n{error}") from None


def _run(runtime: Isolated, inputs: list[Any]) -> Any:
    """MNN refuses by returning nothing. Exceptions come from passing tensors in and out."""
    try:
        with python.setup_faults(runtime):
            outputs = runtime.call("run", inputs)
            if not outputs:
                raise UnsupportedError(mnn_log.complaint(runtime.log))
    except ToolError as error:
        raise InconclusiveError(f"MNN's binding failed: {error}\n{runtime.log}") from None
    return outputs


if __name__ == "__main__":
    serve(MnnAdapter)
