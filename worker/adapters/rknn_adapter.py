"""Rockchip's rknn-toolkit2: compiles for the target chip, and takes numbers from the simulator."""

from __future__ import annotations

import os
import tempfile
from importlib import metadata
from typing import Any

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
from vendor_logs import python
from vendor_logs import rknn as rknn_log
from vendor_logs.placement import nodes_on_cpu

_SIMULATED_TYPES = {"bool", "float32", "int8", "int16", "int32", "int64", "uint8"}


class RknnAdapter:
    forks_for_each_case = True

    def __init__(self, settings: Settings):
        from rknn.api import RKNN

        settings.expect_version(metadata.version("rknn-toolkit2").partition("+")[0])
        # Only a verbose build prints the layer table.
        self._toolkit = lambda: RKNN(verbose=True)
        self._target = settings.target
        self._for_board = settings.for_board
        self._quantise = bool(settings.options.get("quantise"))
        # Refuses an unknown chip now, and loads once what the toolkit imports late.
        try:
            RKNN().config(target_platform=self._target)
        except ValueError as error:
            raise rknn_log.failure(str(error)) from None

    def run(self, case: Case) -> Accepted:
        try:
            return self._convert(case, self._quantise)
        except UnsupportedError as refusal:
            if not rknn_log.is_already_quantised(str(refusal)):
                raise
        return self._convert(case, quantise=False)

    def _convert(self, case: Case, quantise: bool) -> Accepted:
        model = OnnxFile(case)
        # The toolkit drops unused inputs, and refuses to hear of them afterwards.
        inputs = {
            name: _as_the_toolkit_takes(value)
            for name, value in case.tensors.items()
            if model.reads(name)
        }
        sizes = {}
        if model.has_open_shapes:
            shapes = [list(value.shape) for value in inputs.values()]
            sizes = {"inputs": list(inputs), "input_size_list": shapes}
        dataset = _write_dataset(list(inputs.values())) if quantise else None

        # The toolkit leaves temporary files when it crashes.
        tempfile.tempdir = str(case.folder)
        with Isolated(self._toolkit) as rknn:
            with case.stage("import"):
                _call(rknn, "config", target_platform=self._target)
                _call(rknn, "load_onnx", str(case.model), **sizes)
            with case.stage("compile"):
                _call(rknn, "build", do_quantization=quantise, dataset=dataset)
                build_log = rknn.log
                complaints = rknn_log.complaints(build_log)
                if complaints:
                    with python.setup_faults(rknn):
                        raise UnsupportedError("\n".join(complaints))
                _call(rknn, "export_rknn", "model.rknn")

            kept_inputs, kept_outputs = rknn_log.boundary(build_log)
            if not kept_outputs:
                raise RuntimeError("the build printed no layer table")
            on_cpu = nodes_on_cpu(rknn_log.layers(build_log), model.nodes)
            # Folding may have left more inputs unused. The rest go by position.
            feed = [value for name, value in inputs.items() if name in kept_inputs]
            if self._for_board:
                _write_feed(feed)
            if not all(value.dtype.name in _SIMULATED_TYPES and value.ndim for value in feed):
                doubt = "RKNN's binding is not made for such inputs"
                return Accepted("compiled", on_cpu=on_cpu, doubt=doubt)
            try:
                with case.stage("run"):
                    _call(rknn, "init_runtime")
                    outputs = _call(rknn, "inference", feed, data_format=["nchw"] * len(feed))
            except (CrashError, UnsupportedError) as failure:
                if not self._for_board:
                    raise
                print(f"the simulator failed: {failure}")
                return Accepted("compiled", on_cpu=on_cpu)
        return Accepted("simulated", _by_name(list(case.output_types), outputs), on_cpu)


def _write_feed(feed: list[Any]) -> None:
    """For on_board/run_rknn.py."""
    os.makedirs("feed", exist_ok=True)
    for index, value in enumerate(feed):
        np.save(f"feed/{index}.npy", value)


def _by_name(names: list[str], outputs: list[Any]) -> dict[str, Any]:
    """The simulator's outputs have no names, and the toolkit drops those that are constant."""
    if len(outputs) != len(names):
        raise InconclusiveError(
            f"the simulator gave {len(outputs)} of the model's {len(names)} outputs, "
            "without saying which"
        )
    return dict(zip(names, outputs))


def _as_the_toolkit_takes(value: Any) -> Any:
    """It turns a model's float16 and float64 into float32."""
    return value.astype(np.float32) if value.dtype.kind == "f" else value


def _write_dataset(samples: list[Any]) -> str:
    if not all(value.ndim for value in samples):
        raise InconclusiveError("the toolkit reads no scalar as calibration data")
    files = [f"calibration_{index}.npy" for index in range(len(samples))]
    for file, value in zip(files, samples):
        np.save(file, value)
    with open("dataset.txt", "w") as dataset:
        print(*files, file=dataset)
    return os.path.abspath("dataset.txt")


def _call(rknn: Isolated, method: str, *arguments: Any, **options: Any) -> Any:
    """The toolkit fails in three ways: it raises, returns -1 or None, or dies."""
    with python.setup_faults(rknn):
        try:
            result = rknn.call(method, *arguments, **options)
        except ToolError as error:
            raise rknn_log.failure(str(error), rknn.log) from None
        except ToolDiedError as death:
            raise rknn_log.death(rknn.log, str(death)) from None
        if result is None or result == -1:
            errors = [line[2:] for line in rknn.log.splitlines() if line.startswith("E ")]
            raise UnsupportedError("\n".join(errors) or f"{method} failed")
    return result


if __name__ == "__main__":
    serve(RknnAdapter)
