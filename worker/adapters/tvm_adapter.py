"""Apache TVM, compiled for this machine's CPU and not tuned."""

from __future__ import annotations

from importlib import metadata
from typing import Any

import numpy as np
import onnx
import tvm
from tvm.relax.frontend.onnx import from_onnx

from onnx_file import OnnxFile
from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    Settings,
    ToolError,
    UnsupportedError,
    serve,
    time_runs,
)
from vendor_logs import python


class Tools:
    """The tool's side, in a process of its own."""

    def import_model(self, model: bytes) -> None:
        self._module = from_onnx(onnx.load_from_string(model))

    def compile(self) -> None:
        built = tvm.compile(self._module, "llvm")
        self._main = tvm.relax.VirtualMachine(built, tvm.cpu())["main"]

    def run(self, inputs: list[Any], outputs: int) -> list[Any]:
        try:
            self._inputs = [tvm.runtime.tensor(x) for x in inputs]
        except (TypeError, ValueError) as error:
            raise InconclusiveError(f"TVM's binding failed: {error}") from None
        results = self._main(*self._inputs)
        return [_as_array(y) for y in (results if outputs > 1 else [results])]

    def time(self) -> list[float]:
        return time_runs(lambda: self._main(*self._inputs))


def _as_array(value: Any) -> Any:
    if isinstance(value, tvm.runtime.Tensor):
        return value.numpy()
    if isinstance(value, tvm.ir.Array):
        return [_as_array(element) for element in value]
    # A shape, or one of its sizes.
    return np.array(value)


class TvmAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("apache-tvm").partition(".post")[0])

    def run(self, case: Case) -> Accepted:
        model = OnnxFile(case).with_fixed_shapes()
        with Isolated(Tools) as tools:
            with case.stage("import"):
                _call(tools, "import_model", model)
            with case.stage("compile"):
                _call(tools, "compile")

            def run(inputs: dict[str, Any]) -> dict[str, Any]:
                with case.stage("run"):
                    results = _call(tools, "run", list(inputs.values()), len(case.output_types))
                return dict(zip(case.output_types, results))

            outputs = run(case.tensors)
            case.run_more(run)
            case.time_in(tools)
        return Accepted("executed", outputs)


def _call(tools: Isolated, method: str, *arguments: Any) -> Any:
    try:
        with python.setup_faults(tools):
            return tools.call(method, *arguments)
    except ToolError as error:
        if slip := python.slip(error.trace):
            raise CrashError(slip) from None
        if "InternalError" in error.trace:
            raise CrashError(str(error)) from None
        raise UnsupportedError(str(error) or error.trace.splitlines()[-2].strip()) from None


if __name__ == "__main__":
    serve(TvmAdapter)
