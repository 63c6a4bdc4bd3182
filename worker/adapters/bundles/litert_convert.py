"""Converts this bundle's parts with onnx2tf. For an Ethos-U, it then compiles them with Vela."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from litert_model import LiteModel

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())
MODELS: dict[str, LiteModel] = {}


def read_part(part: dict[str, Any]) -> tuple[LiteModel, list[dict[str, Any]]]:
    samples = [
        {name: np.load(BUNDLE / files[name]) for name in part["inputs"]}
        for files in part["calibration"]
    ]
    source = onnx.load(BUNDLE / part["model"])
    return LiteModel(source, samples[0], PLAN["precision"] == "int8"), samples


def to_tflite(model: LiteModel, samples: list[dict[str, Any]]) -> Path:
    file = model.convert()
    return model.quantise(samples) if model.needs_quantising else file


def convert(part: dict[str, Any]) -> None:
    file = to_tflite(*read_part(part))
    if PLAN["target"]:
        from ethosu.vela import vela

        flags = ["--accelerator-config", PLAN["target"], "--output-dir", "."]
        assert vela.main([str(file), *flags]) == 0
        file = Path(f"{file.stem}_vela.tflite")
    shutil.copyfile(file, BUNDLE / part["compiled"])


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    if part["model"] not in MODELS:
        model, samples = read_part(part)
        if PLAN["target"]:
            # Only the chip can run Vela's file, so the one before it is made again.
            model.load(to_tflite(model, samples), plain_kernels=True)
        else:
            model.load(BUNDLE / part["compiled"])
        MODELS[part["model"]] = model
    return MODELS[part["model"]].run(inputs)


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
