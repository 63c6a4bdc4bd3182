"""Converts this bundle's parts to OpenVINO's own format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import openvino

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    model = openvino.Core().read_model(str(BUNDLE / part["model"]))
    openvino.save_model(model, str(BUNDLE / part["compiled"]), compress_to_fp16=False)


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    # Left alone, it computes in bfloat16 on processors that have it.
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    model = openvino.Core().compile_model(str(BUNDLE / part["compiled"]), "CPU", settings)
    # It drops unused inputs, and may give the others more names.
    feed = {port: inputs[min(port.get_names() & inputs.keys())] for port in model.inputs}
    return model(feed).to_tuple()


if __name__ == "__main__":
    for each in PLAN["parts"]:
        if each["compiled"]:
            convert(each)
