"""Converts this bundle's parts with MNN."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import _tools  # The converter of the mnnconvert command, without its usage report.
import numpy as np
from MNN import expr, nn

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    model, compiled = str(BUNDLE / part["model"]), str(BUNDLE / part["compiled"])
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", model, "--MNNModel", compiled])


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    file = str(BUNDLE / part["compiled"])
    net = nn.load_module_from_file(
        file, [], part["outputs"], precision_mode=expr.PrecisionMode.High
    )
    # The converter makes every float type float32, and bool and int64 int32.
    feed, types = [], {"f": ("float32", expr.float), "u": ("uint8", expr.uint8)}
    for x in (inputs[name] for name in net.get_info()["inputNames"]):
        dtype, kind = types.get(x.dtype.kind, ("int32", expr.int))
        feed.append(expr.const(x.astype(dtype).ravel(), list(x.shape), expr.NCHW, kind))
    outputs = [expr.convert(y, expr.NCHW) for y in net.forward(feed)]
    return [np.array(y.read()).reshape(y.shape) for y in outputs]


if __name__ == "__main__":
    for each in PLAN["parts"]:
        if each["compiled"]:
            convert(each)
