"""Loads this bundle's parts with ONNX Runtime, which needs no compiled file of its own."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import onnxruntime

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> Any:
    model = str(BUNDLE / part["model"])
    return onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    return convert(part).run(part["outputs"], inputs)


if __name__ == "__main__":
    for each in PLAN["parts"]:
        if each["compiled"]:
            convert(each)
