"""Runs model.onnx on Apache TVM, and compares its outputs with the expected ones."""

import json
from pathlib import Path

import numpy as np
import onnx
import tvm
from tvm.relax.frontend.onnx import from_onnx

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}

module = from_onnx(onnx.load("model.onnx"), {name: list(x.shape) for name, x in inputs.items()})
machine = tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())
values = machine["main"](*map(tvm.runtime.tensor, inputs.values()))
values = values if len(case["outputs"]) > 1 else [values]
results = [y.numpy() if isinstance(y, tvm.runtime.Tensor) else np.array(y) for y in values]

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
