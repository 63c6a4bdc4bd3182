"""Runs model.onnx on OpenVINO, and compares its outputs with the expected ones."""

import json
from pathlib import Path

import numpy as np
import openvino

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}

# Left alone, it computes in bfloat16 on processors that have it.
model = openvino.Core().compile_model("model.onnx", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
# It drops unused inputs, and may give the others more names.
feed = {port: inputs[min(port.get_names() & inputs.keys())] for port in model.inputs}
results = model(feed).to_tuple()

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
