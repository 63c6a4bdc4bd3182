"""Canaan's nncase: quantises and compiles for the KPU, and takes numbers from the simulator."""

from __future__ import annotations

import os
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any, Callable

import numpy as np

from onnx_file import OnnxFile
from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    Settings,
    ToolDiedError,
    ToolError,
    UnsupportedError,
    serve,
)
from vendor_logs import nncase as nncase_log
from vendor_logs import python
from vendor_logs.nncase_nodes import named_rows
from vendor_logs.placement import nodes_on_cpu


class Compiler:
    """The tool's side. Warming up .NET takes seconds, so it serves cases until one ends it."""

    def __init__(self) -> None:
        import nncase

        self._nncase = nncase

    def has_target(self, target: str) -> bool:
        return bool(self._nncase.check_target(target))

    def load(self, folder: Path, target: str, model: bytes, dump: bool) -> None:
        os.chdir(folder)
        options = self._nncase.CompileOptions()
        options.target = target
        # Only the dump shows what runs where.
        options.dump_ir = dump
        options.dump_asm = False
        options.dump_dir = str(folder / "dump")
        self._compiler = self._nncase.Compiler(options)
        self._compiler.import_onnx(model, self._nncase.ImportOptions())

    def compile(self, samples: list[list[Any]]) -> None:
        calibration = self._nncase.PTQTensorOptions()
        calibration.samples_count = len(samples)
        calibration.calibrate_method = "NoClip"
        try:
            calibration.set_tensor_data([list(values) for values in zip(*samples)])
        except (RuntimeError, TypeError, ValueError) as error:
            raise InconclusiveError(f"nncase's binding failed: {error}") from None
        self._compiler.use_ptq(calibration)
        self._compiler.compile()
        self._kmodel = self._compiler.gencode_tobytes()

    def simulate(self, inputs: list[Any]) -> list[Any]:
        simulator = self._nncase.Simulator()
        _may_refuse(simulator.load_model, self._kmodel)
        for index, value in enumerate(inputs):
            simulator.set_input_tensor(index, self._nncase.RuntimeTensor.from_numpy(value))
        _may_refuse(simulator.run)
        count = simulator.outputs_size
        return [np.array(simulator.get_output_tensor(index).to_numpy()) for index in range(count)]


def _may_refuse(call: Callable[..., object], *arguments: Any) -> None:
    """The runtime's own status arrives as a RuntimeError."""
    try:
        call(*arguments)
    except RuntimeError as error:
        raise UnsupportedError(str(error)) from None


class NncaseAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(metadata.version("nncase"))
        # The simulator is a program that the package leaves among its modules.
        os.environ["PATH"] += os.pathsep + sysconfig.get_path("platlib")
        self._target = settings.target
        self._compiler = Isolated(Compiler)
        if not self._compiler.call("has_target", self._target):
            raise RuntimeError(f"nncase has no plug-in for {self._target}")

    def run(self, case: Case) -> Accepted:
        try:
            return self._run(case)
        except CrashError as crash:
            # It copes with some empty inputs, and fails an assertion on others.
            if any(value.size == 0 for value in case.tensors.values()):
                raise InconclusiveError(f"nncase failed on an empty input: {crash}") from None
            raise

    def _run(self, case: Case) -> Accepted:
        model = OnnxFile(case)
        if not case.tensors:
            raise InconclusiveError("nncase cannot calibrate a model without inputs")
        try:
            self._compile(case, model, dump=True)
        except (CrashError, UnsupportedError):
            if not nncase_log.failed_for_its_dump(self._compiler.log):
                raise
            # A user asks for no dump. The passes that place the layers have written theirs.
            self._compile(case, model, dump=False)

        def run(sample: dict[str, Any]) -> dict[str, Any]:
            results = _step(self._compiler, case, "run", "simulate", list(sample.values()))
            return dict(zip(case.output_types, results))

        outputs = run(case.tensors)
        case.run_more(run)

        last = _last_listing(case.folder / "dump")
        statements = nncase_log.statements(last.read_text(errors="replace"))
        on_cpu = nodes_on_cpu(named_rows(statements, model.nodes, model.shapes()), model.nodes)
        return Accepted("simulated", outputs, on_cpu)

    def _compile(self, case: Case, model: OnnxFile, dump: bool) -> None:
        if not self._compiler.alive:
            self._compiler = Isolated(Compiler)
        arguments = case.folder, self._target, model.with_fixed_shapes(), dump
        _step(self._compiler, case, "import", "load", *arguments)
        samples = [list(sample.values()) for sample in case.calibration()]
        _step(self._compiler, case, "compile", "compile", samples)


def _step(compiler: Isolated, case: Case, stage: Any, method: str, *arguments: Any) -> Any:
    with case.stage(stage, ToolError):
        try:
            with python.setup_faults(compiler):
                return compiler.call(method, *arguments)
        except (ToolError, ToolDiedError, UnsupportedError) as error:
            verdict = nncase_log.failure(compiler.log)
            if not verdict and stage == "run" and isinstance(error, ToolError):
                verdict = InconclusiveError(f"nncase's binding failed: {error}")
            raise verdict or error from None


def _last_listing(dump: Path) -> Path:
    """Stages and passes are numbered. A Concat moves to the KPU only in one of the last."""
    return max(
        dump.glob("[0-9]*/[0-9]*/End/main.il"),
        key=lambda path: [int(name.partition("_")[0]) for name in path.relative_to(dump).parts[:2]],
    )


if __name__ == "__main__":
    serve(NncaseAdapter)
