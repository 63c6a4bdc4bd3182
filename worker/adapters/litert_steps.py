"""What the adapters of LiteRT and Vela share: each step, with its failures put down to its tool."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Any, Literal

import onnx

from litert_model import BoundaryError, LiteModel
from opgrid_adapter import (
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    ToolDiedError,
    ToolError,
    UnsupportedError,
    refuse_empty,
    time_runs,
)
from vendor_logs import python

_CUSTOM_OPERATOR = re.compile(r"unresolved custom op: (\w+)")
_PROGRESS = re.compile(r".*\r.*\n?|flatbuffer_direct write timing.*\n")


class Tools:
    """The tools' side, in a process of its own."""

    def __init__(self, case: Case, int8: bool):
        self._case = case
        self._int8 = int8
        tempfile.tempdir = str(case.folder)

    def convert(self) -> bool:
        """Returns whether `quantise` must follow."""
        self._model = LiteModel(onnx.load(self._case.model), self._case.tensors, self._int8)
        self._file = self._model.convert()
        return self._model.needs_quantising

    def quantise(self) -> int:
        self._file = self._model.quantise(self._case.calibration())
        return self._case.calibrated

    def load(self, plain_kernels: bool) -> Path:
        self._model.load(self._file, plain_kernels)
        return self._file

    def run(self, inputs: dict[str, Any]) -> dict[str, Any]:
        self._outputs = dict(zip(self._case.output_types, self._model.run(inputs)))
        return self._outputs

    def doubt(self) -> str:
        if any(self._model.has_unknown_layout(*each) for each in self._outputs.items()):
            return "onnx2tf may have moved the channels of an output whose shape is open"
        if self._model.is_quantised and {"int8", "uint8"} & set(self._case.input_types.values()):
            return "onnx2tf may lose the scale of a quantised input"
        return ""

    def time(self) -> list[float]:
        return time_runs(self._model.interpreter.invoke)


def prepare(tools: Isolated, case: Case, plain_kernels: bool) -> Path:
    """Returns the .tflite file, which is then loaded."""
    if not case.tensors:
        raise InconclusiveError("LiteRT loads no converted model without inputs")
    refuse_empty("onnx2tf", case.tensors)
    if step(tools, case, "import", "onnx2tf", "convert"):
        case.calibrated = step(tools, case, "import", "AI Edge Quantizer", "quantise")
    return Path(step(tools, case, "import", "LiteRT", "load", plain_kernels))


def compute(tools: Isolated, case: Case) -> tuple[dict[str, Any], str]:
    """Returns the outputs, and the doubt about them."""

    def run(inputs: dict[str, Any]) -> Any:
        return step(tools, case, "run", "LiteRT", "run", inputs)

    outputs, doubt = run(case.tensors), tools.call("doubt")
    case.run_more(run)
    return outputs, doubt


def step(
    tools: Isolated,
    case: Case,
    stage: Literal["import", "compile", "run"],
    tool: str,
    method: str,
    *arguments: Any,
) -> Any:
    """Each finding begins with the name of the tool that it belongs to."""
    with case.stage(stage):
        try:
            with python.setup_faults(tools):
                return tools.call(method, *arguments)
        except ToolDiedError as death:
            raise CrashError(f"{tool}: {death}") from None
        except ToolError as error:
            if f"{BoundaryError.__name__}: {error}" in error.trace:
                raise InconclusiveError(str(error)) from None
            if custom := _CUSTOM_OPERATOR.search(str(error)):
                raise UnsupportedError(
                    f"onnx2tf: it wrote the custom operator {custom[1]}, which LiteRT lacks"
                ) from None
            if slip := python.slip(error.trace):
                raise CrashError(f"{tool}: {slip}") from None
            raise UnsupportedError(f"{tool}: {error}") from None
        finally:
            print(_PROGRESS.sub("", tools.log), end="")
