"""Compiles this bundle's parts for Qualcomm's Hexagon, as ONNX files that hold its binaries."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

# ONNX Runtime would report usage from its import on.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from qnn_session import open_session, quantise

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    model, compiled, tuning = BUNDLE / part["model"], BUNDLE / part["compiled"], {**part["options"]}
    wide = tuning.pop("int16_tensors", [])
    if variant := PLAN["toolchain"].partition("+")[2]:
        samples = (
            {name: np.load(BUNDLE / files[name]) for name in part["inputs"]}
            for files in part["calibration"]
        )
        model = quantise(model, samples, variant, wide)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("ep.context_enable", "1")
    options.add_session_config_entry("ep.context_embed_mode", "1")
    options.add_session_config_entry("ep.context_file_path", str(compiled))
    compiled.unlink(missing_ok=True)
    open_session(model, PLAN["target"], options, tuning)
    # Nothing is written if no node is on the NPU.
    if not compiled.exists():
        shutil.copyfile(model, compiled)


@cache
def load(compiled: str) -> Any:
    return open_session(BUNDLE / compiled, PLAN["target"], onnxruntime.SessionOptions(), {})


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    return load(part["compiled"]).run(part["outputs"], inputs)


if __name__ == "__main__":
    # The quantiser leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
