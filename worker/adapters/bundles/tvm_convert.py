"""Compiles this bundle's parts with Apache TVM, as archives of object files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tvm
from tvm.relax.frontend.onnx import from_onnx

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())
MACHINES: dict[str, Any] = {}


def build(part: dict[str, Any]) -> Any:
    shapes = {name: PLAN["tensors"][name]["shape"] for name in part["inputs"]}
    return tvm.compile(from_onnx(onnx.load(BUNDLE / part["model"]), shapes), "llvm")


def convert(part: dict[str, Any]) -> None:
    build(part).export_library(str(BUNDLE / part["compiled"]))


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    """Loading the archive needs a C++ compiler to link it, so the part is built again."""
    if part["model"] not in MACHINES:
        MACHINES[part["model"]] = tvm.relax.VirtualMachine(build(part), tvm.cpu())
    results = MACHINES[part["model"]]["main"](*map(tvm.runtime.tensor, inputs.values()))
    outputs = results if len(part["outputs"]) > 1 else [results]
    return [y.numpy() if isinstance(y, tvm.runtime.Tensor) else np.array(y) for y in outputs]


if __name__ == "__main__":
    for each in PLAN["parts"]:
        if each["compiled"]:
            convert(each)
