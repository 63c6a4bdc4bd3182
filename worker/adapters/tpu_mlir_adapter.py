"""Sophgo's TPU-MLIR: compiles for the target chip, and runs the compiled file on its simulator."""

from __future__ import annotations

import signal
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import tpu_mlir_tools
from onnx_file import OnnxFile
from opgrid_adapter import (
    Accepted,
    Case,
    InconclusiveError,
    Isolated,
    Settings,
    SetupError,
    ToolError,
    refuse_empty,
    serve,
)
from tpu_mlir_simulator import BM_SIMULATORS, Simulator
from vendor_logs import python
from vendor_logs import tpu_mlir as tpu_log
from vendor_logs.tpu_mlir_listing import Listing

#: Of model_deploy's --opt. It is the default, so users ship it.
_LEVEL = 2
_PROFILE = "compiler_profile_0.txt"
_DIED = "the simulator died of "


class Tools:
    """The tool's side, in a process of its own."""

    def __init__(self, case: Case, settings: Settings):
        self._case = case
        self._settings = settings
        tempfile.tempdir = str(case.folder)

    def transform(self, model: Path) -> None:
        shapes = [list(x.shape) or [1] for x in self._case.tensors.values()]
        tpu_mlir_tools.transform(model, shapes)

    def calibrate(self) -> int:
        tpu_mlir_tools.calibrate(self._case.calibration(), self._case.options)
        return self._case.calibrated

    def deploy(self) -> None:
        target = self._settings.target
        compiled = tpu_mlir_tools.deploy(target, self._settings.variant, self._case.options)
        self._simulator = Simulator(compiled, target)

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        try:
            return self._simulator.run(inputs)
        except subprocess.CalledProcessError as end:
            status = end.returncode
            cause = signal.Signals(-status).name if status < 0 else f"status {status}"
            raise ToolError(_DIED + cause) from None


class TpuMlirAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("tpu-mlir"))
        if settings.target not in BM_SIMULATORS and settings.variant not in ("bf16", "int8"):
            raise RuntimeError(
                f"the {settings.target} has only bfloat16 and int8; add +bf16 or +int8 to the id"
            )
        self._settings = settings
        tpu_mlir_tools.warm_up(settings.variant)

    def run(self, case: Case) -> Accepted:
        model = OnnxFile(case)
        if not any(model.reads(name) for name in case.tensors):
            raise InconclusiveError("TPU-MLIR takes no model without inputs")
        refuse_empty("TPU-MLIR", case.tensors)
        # The tool puts the file's name into commands for a shell.
        fixed = Path("fixed.onnx")
        fixed.write_bytes(model.with_fixed_shapes())
        with Isolated(lambda: Tools(case, self._settings), quiet=True) as tools:
            with case.stage("import"):
                _call(tools, case, "transform", fixed)
            with case.stage("compile"):
                if self._settings.variant == "int8":
                    case.calibrated = _call(tools, case, "calibrate")
                _call(tools, case, "deploy")
            listing = Listing(_read("net/final.mlir"), model.nodes)

            def run(inputs: dict[str, Any]) -> dict[str, Any]:
                with case.stage("run"):
                    results = _call(tools, case, "run", inputs)
                return self._by_name(list(case.output_types), results, listing)

            outputs = run(case.tensors)
            case.run_more(run)
        # The tool writes none for a .cvimodel, or where a model has no fixed instruction.
        profile = _read(_PROFILE) if Path(_PROFILE).exists() else ""
        cost = listing.cost(profile)
        if "estimated_us" in cost:
            cost["optimisation_level"] = _LEVEL
        layers = listing.layers(profile) if case.whole_model else []
        return Accepted("simulated", outputs, listing.on_cpu(), _doubt(case), cost, layers=layers)

    def _by_name(self, names: list[str], results: list[Any], listing: Listing) -> dict[str, Any]:
        if len(results) != len(names):
            raise InconclusiveError(
                f"TPU-MLIR drops outputs that are constant, and gave {len(results)} of {len(names)}"
            )
        if self._settings.target not in BM_SIMULATORS:
            results = [y.reshape(shape) for y, shape in zip(results, listing.output_shapes)]
        return dict(zip(names, results))


def _doubt(case: Case) -> str:
    """Inside a model, such a tensor may be held in another way."""
    for x in case.tensors.values():
        if x.dtype.kind in "iu" and x.dtype.name not in ("int32", "int64"):
            return f"TPU-MLIR takes an input of {x.dtype} as floats"
    return ""


def _read(file: str) -> str:
    return Path(file).read_text(errors="replace")


def _call(tools: Isolated, case: Case, method: str, *arguments: Any) -> Any:
    try:
        with python.setup_faults(tools):
            return tools.call(method, *arguments)
    except ToolError as error:
        if tpu_log.was_killed(tools.log) or str(error) == f"{_DIED}SIGKILL":
            raise SetupError("the tool was killed, as for a lack of memory") from None
        if str(error).startswith(_DIED):
            raise tpu_log.native_failure(tools.log, str(error)) from None
        raise tpu_log.failure(str(error), error.trace, tools.log, case.output_types) from None
    finally:
        print(tpu_log.for_user(tools.log), end="")


if __name__ == "__main__":
    serve(TpuMlirAdapter)
