"""Tencent's ncnn, on the CPU, after conversion by pnnx."""

from __future__ import annotations

import signal
import subprocess
from importlib import metadata
from typing import Any

import numpy as np

from opgrid_adapter import (
    Accepted,
    Case,
    CrashError,
    InconclusiveError,
    Isolated,
    Settings,
    SetupError,
    ToolDiedError,
    ToolError,
    UnsupportedError,
    refuse_empty,
    serve,
    time_runs,
)
from vendor_logs import pnnx as pnnx_log
from vendor_logs import python

_FILES = {"ncnnparam": "net.param", "ncnnbin": "net.bin", "ncnnpy": "net.py"}


class Runtime:
    """The tool's side. ncnn returns a status, and prints the cause."""

    def __init__(self) -> None:
        import ncnn

        self._mat = ncnn.Mat
        self._net = ncnn.Net()
        self._net.opt.num_threads = 1
        self._net.opt.use_vulkan_compute = False
        for narrow in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
            setattr(self._net.opt, f"use_{narrow}", False)

    def load(self) -> None:
        _check("load_param", self._net.load_param(_FILES["ncnnparam"]))
        _check("load_model", self._net.load_model(_FILES["ncnnbin"]))

    def run(self, inputs: dict[int, Any], binding: pnnx_log.Binding) -> list[Any]:
        extractor = self._net.create_extractor()
        for position, value in inputs.items():
            mat = self._mat(value, batch_index=binding.input_batch_axes[position])
            _check("input", extractor.input(f"in{position}", mat.clone()))
        outputs = []
        for position, axis in sorted(binding.output_batch_axes.items()):
            status, mat = extractor.extract(f"out{position}")
            _check("extract", status)
            outputs.append(np.array(mat.numpy(batch_index=axis)))
        return outputs

    def time(self, inputs: dict[int, Any], binding: pnnx_log.Binding) -> list[float]:
        return time_runs(lambda: self.run(inputs, binding))


def _check(call: str, status: int) -> None:
    if status != 0:
        raise UnsupportedError(f"{call} returned {status}")


class NcnnAdapter:
    def __init__(self, settings: Settings):
        import ncnn

        settings.expect_version(ncnn.__version__)
        # The package's Python side needs torch; its executable does not.
        self._pnnx = str(metadata.distribution("pnnx").locate_file("pnnx/pnnx"))

    def run(self, case: Case) -> Accepted:
        # To ncnn, an empty Mat is one that is missing.
        refuse_empty("ncnn", case.tensors)
        samples = _write_samples(case)
        with case.stage("import"):
            warnings = pnnx_log.warnings(self._convert(case, samples))
        binding = pnnx_log.binding((case.folder / _FILES["ncnnpy"]).read_text())
        with Isolated(Runtime) as runtime:
            with case.stage("compile"):
                _call(runtime, warnings, "load")
            inputs = _bind(case, binding)
            with case.stage("run"):
                outputs = _call(runtime, warnings, "run", inputs, binding)
            case.time_in(runtime, inputs, binding)
        return _read_back(case, outputs)

    def _convert(self, case: Case, samples: list[str]) -> str:
        files = [f"{option}={file}" for option, file in _FILES.items()]
        command = [self._pnnx, case.model.name, "fp16=0", *samples, *files]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        log = done.stdout.decode(errors="replace")
        print(log)
        last_words = pnnx_log.last_words(log)
        fault = python.setup_fault(log)
        if fault and done.returncode != 0:
            raise SetupError(fault)
        tracing = pnnx_log.tracing_failure(log)
        only_floats = all(value.dtype.kind == "f" for value in case.tensors.values())
        if tracing and done.returncode != 0 and not only_floats:
            raise InconclusiveError(f"pnnx cannot make up values for such an input: {tracing}")
        if done.returncode < 0:
            death = f"pnnx died of {signal.Signals(-done.returncode).name}"
            raise CrashError("\n".join([death, last_words]))
        refusal = pnnx_log.not_converted(log)
        if refusal or done.returncode != 0:
            raise UnsupportedError("\n".join(refusal) or last_words)
        return log


def _write_samples(case: Case) -> list[str]:
    """The option that gives pnnx inputs to trace the model with. It cannot check a bool one."""
    if not case.tensors or "bool" in case.input_types.values():
        return []
    files = [f"sample_{position}.npy" for position in range(len(case.tensors))]
    for file, value in zip(files, case.tensors.values()):
        np.save(file, value)
    return [f"input={','.join(files)}"]


def _bind(case: Case, binding: pnnx_log.Binding) -> dict[int, Any]:
    """Passes the inputs as pnnx's own script does."""
    counts = len(binding.input_batch_axes), len(binding.output_batch_axes)
    if counts != (len(case.tensors), len(case.output_types)):
        raise InconclusiveError("pnnx changed the number of inputs or outputs, and renames them")
    inputs = {}
    for position, value in enumerate(case.tensors.values()):
        if value.dtype.kind != "f" and binding.input_types.get(position) != "int":
            raise InconclusiveError(f"ncnn's binding takes no {value.dtype.name} input")
        dtype = np.float32 if value.dtype.kind == "f" else np.int32
        inputs[position] = np.ascontiguousarray(value, dtype)
    return inputs


def _read_back(case: Case, outputs: list[Any]) -> Accepted:
    """A Mat has no type. Integers that came in as such leave as their bits, others as floats."""
    values = dict(zip(case.output_types, outputs))
    integers = [name for name, dtype in case.output_types.items() if dtype and "float" not in dtype]
    if not integers:
        return Accepted("executed", values)
    if all(value.dtype.kind != "f" for value in case.tensors.values()):
        values.update({name: values[name].view(np.int32) for name in integers})
    return Accepted("executed", values, doubt="ncnn's tensors do not say whether they are integers")


def _call(runtime: Isolated, warnings: list[str], method: str, *arguments: Any) -> Any:
    try:
        with python.setup_faults(runtime):
            return runtime.call(method, *arguments)
    except ToolError as error:
        raise InconclusiveError(f"ncnn's binding failed: {error}") from None
    except UnsupportedError as error:
        printed = runtime.log.strip().splitlines()
        raise UnsupportedError("\n".join([*warnings, *printed, str(error)])) from None
    except ToolDiedError as death:
        if warnings:
            # pnnx had said that this would not work.
            raise UnsupportedError("\n".join([*warnings, str(death)])) from None
        raise


if __name__ == "__main__":
    serve(NcnnAdapter)
