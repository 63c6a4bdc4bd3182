"""Converts and runs model.onnx with MNN, and compares its outputs with the expected ones."""

import json
import tempfile
from pathlib import Path

import _tools  # The converter of the mnnconvert command, without its usage report.
import numpy as np
from MNN import expr, nn

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
names = [each["name"] for each in case["outputs"]]

with tempfile.TemporaryDirectory() as work:
    file = f"{work}/model.mnn"
    _tools.mnnconvert(["mnnconvert", "-f", "ONNX", "--modelFile", "model.onnx", "--MNNModel", file])
    net = nn.load_module_from_file(file, [], names, precision_mode=expr.PrecisionMode.High)
# The converter makes every float type float32, and bool and int64 int32.
feed, types = [], {"f": ("float32", expr.float), "u": ("uint8", expr.uint8)}
for x in (inputs[name] for name in net.get_info()["inputNames"]):
    dtype, kind = types.get(x.dtype.kind, ("int32", expr.int))
    feed.append(expr.const(x.astype(dtype).ravel(), list(x.shape), expr.NCHW, kind))
outputs = [expr.convert(y, expr.NCHW) for y in net.forward(feed)]
assert outputs, "forward returned nothing"
results = [np.array([] if 0 in y.shape else y.read()).reshape(y.shape) for y in outputs]

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
