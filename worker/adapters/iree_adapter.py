"""IREE, compiled for this machine's CPU."""

from __future__ import annotations

import re
from importlib import metadata
from typing import Any

from iree import compiler, runtime
from iree.compiler.tools.import_onnx import __main__ as importer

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
from vendor_logs import iree as iree_log
from vendor_logs import python


class Tools:
    """The tool's side, in a process of its own."""

    def import_model(self) -> None:
        # The compiler is written for newer opsets, and IREE's guide gives this flag.
        flags = ["--opset-version", "17", "-o", "model.mlir"]
        importer.main(importer.parse_arguments(["fixed.onnx", *flags]))

    def compile(self) -> None:
        flags = ["--iree-llvmcpu-target-cpu=host", "--mlir-disable-threading"]
        # By default, a float64 output is too short for its own type.
        flags.append("--iree-input-demote-f64-to-f32=false")
        compiler.compile_file(
            "model.mlir", output_file="model.vmfb", target_backends=["llvm-cpu"], extra_args=flags
        )

    def load(self) -> None:
        module = runtime.load_vm_flatbuffer_file("model.vmfb", driver="local-sync")
        # It has the graph's name. The others are for starting, and for calls that do not wait.
        names = module.vm_module.function_names
        self._main = module[next(n for n in names if not re.search(r"^__init$|\$async$", n))]

    def run(self, inputs: list[Any]) -> list[Any]:
        self._inputs = inputs
        results = self._main(*inputs)
        return [y.to_host() for y in (results if isinstance(results, tuple) else [results])]

    def time(self) -> list[float]:
        return time_runs(lambda: self._main(*self._inputs))


class IreeAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("iree-base-compiler"))

    def run(self, case: Case) -> Accepted:
        (case.folder / "fixed.onnx").write_bytes(OnnxFile(case).with_fixed_shapes())
        with Isolated(Tools) as tools:
            with case.stage("import"):
                _call(tools, "import_model")
            with case.stage("compile"):
                _call(tools, "compile")
                _call(tools, "load")
            if None in case.output_types.values() and b"Sequence" in case.model.read_bytes():
                raise InconclusiveError("IREE's binding gives only tensors")

            def run(inputs: dict[str, Any]) -> dict[str, Any]:
                with case.stage("run"):
                    results = _call(tools, "run", list(inputs.values()))
                declared = zip(case.output_types.items(), results)
                return {name: _with_sign(y, dtype) for (name, dtype), y in declared}

            outputs = run(case.tensors)
            case.run_more(run)
            case.time_in(tools)
        return Accepted("executed", outputs)


def _with_sign(value: Any, dtype: str | None) -> Any:
    """IREE's integers have none, and its binding calls them all signed."""
    return value.view(dtype) if dtype == f"u{value.dtype.name}" else value


def _call(tools: Isolated, method: str, *arguments: Any) -> Any:
    try:
        with python.setup_faults(tools):
            return tools.call(method, *arguments)
    except ToolError as error:
        if method == "compile":
            raise iree_log.compiler_failure(str(error)) from None
        if iree_log.is_runtime_status(str(error)):
            raise UnsupportedError(str(error)) from None
        if method == "run":
            raise InconclusiveError(f"IREE's binding failed: {error}") from None
        if slip := python.slip(error.trace):
            raise CrashError(slip) from None
        raise UnsupportedError(str(error)) from None


if __name__ == "__main__":
    serve(IreeAdapter)
