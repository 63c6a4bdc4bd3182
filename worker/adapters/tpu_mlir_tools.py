"""Calls the commands of Sophgo's TPU-MLIR inside this process, in the working folder."""

from __future__ import annotations

import importlib
import runpy
import sys
import zipfile
from pathlib import Path
from typing import Any, Iterable

import numpy as np
import tpu_mlir
from tpu_mlir.python.utils.mlir_parser import MlirParser

from tpu_mlir_simulator import BM_SIMULATORS, narrowed

_QUANTIZE = {"": "F16", "bf16": "BF16", "f32": "F32", "int8": "INT8"}
_IMPORTED = "net.mlir"


def warm_up(variant: str) -> None:
    """Imports what the commands need, which takes longer than a small model does."""
    calibrator = ["run_calibration"] if variant == "int8" else []
    for name in ("model_transform", "model_deploy", *calibrator):
        _command(name, run_name="imports")
    importlib.import_module("transform.OnnxConverter")


def transform(model: Path, input_shapes: list[list[int]]) -> None:
    files = ["--model_name", "net", "--model_def", model, "--mlir", _IMPORTED]
    _command("model_transform", *files, "--input_shapes", input_shapes)


def calibrate(samples: Iterable[dict[str, Any]], options: dict[str, Any]) -> None:
    # The importer drops unused inputs, and the calibrator refuses to hear of them.
    names = [each.name for each in MlirParser(_IMPORTED).inputs]
    with open("samples.txt", "w") as listing:
        for number, sample in enumerate(samples):
            # np.savez takes some names for its own arguments.
            with zipfile.ZipFile(f"sample_{number}.npz", "w") as archive:
                for name in names:
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                        np.save(file, narrowed(sample[name]))
            print(f"sample_{number}.npz", file=listing)
    method = ["--cali_method", options.get("cali_method", "max"), "--tune_num", 0]
    _command("run_calibration", _IMPORTED, "--data_list", "samples.txt", *method, "-o", "ranges")


def deploy(target: str, variant: str, options: dict[str, Any]) -> Path:
    """Returns the compiled file."""
    compiled = Path("net.bmodel" if target in BM_SIMULATORS else "net.cvimodel")
    flags = ["--processor", target, "--quantize", _QUANTIZE[variant], "--model", compiled]
    flags += [f"--{name}" for name, value in options.items() if value is True]
    if variant == "int8":
        flags += ["--calibration_table", "ranges"]
        if tensors := options.get("float_layers"):
            _choose_floats(tensors, "F16" if target in BM_SIMULATORS else "BF16")
            flags += ["--quantize_table", "floats"]
    _command("model_deploy", "--mlir", _IMPORTED, *flags)
    return compiled


def _choose_floats(tensors: list[str], precision: str) -> None:
    """The tool names a layer after its last tensor and that tensor's operator."""
    layers = MlirParser(_IMPORTED).get_op_name_list()
    chosen = [layer for layer in layers if layer.rpartition("_")[0] in tensors]
    Path("floats").write_text("".join(f"{layer} {precision}\n" for layer in chosen))


def _command(name: str, *arguments: object, run_name: str = "__main__") -> None:
    script = f"{tpu_mlir.package_path}/python/tools/{name}.py"
    sys.argv = [script, *map(str, arguments)]
    runpy.run_path(script, run_name=run_name)
