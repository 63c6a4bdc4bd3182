"""Compiles this bundle's parts with Sophgo's TPU-MLIR."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import tpu_mlir_tools as tools
from tpu_mlir_simulator import Simulator

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    variant = PLAN["toolchain"].partition("+")[2]
    # The tool puts the file's name into commands for a shell.
    model = Path(shutil.copyfile(BUNDLE / part["model"], "part.onnx"))
    samples = [
        {name: np.load(BUNDLE / files[name]) for name in part["inputs"]}
        for files in part["calibration"]
    ]
    tools.transform(model, [list(x.shape) or [1] for x in samples[0].values()])
    if variant == "int8":
        tools.calibrate(samples, part["options"])
    shutil.copyfile(
        tools.deploy(PLAN["target"], variant, part["options"]), BUNDLE / part["compiled"]
    )


@cache
def load(compiled: str) -> Simulator:
    return Simulator(BUNDLE / compiled, PLAN["target"])


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    return load(part["compiled"]).run(inputs)


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
