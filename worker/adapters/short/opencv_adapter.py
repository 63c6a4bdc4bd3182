"""Runs model.onnx on OpenCV, and compares its outputs with the expected ones."""

import json
from pathlib import Path

import cv2
import numpy as np

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}

net = cv2.dnn.readNetFromONNX("model.onnx")
for name, x in inputs.items():
    # OpenCV 4 computes in float32, and no version's binding takes float16.
    as_float = cv2.__version__.startswith("4.") or x.dtype == np.float16
    net.setInput(cv2.Mat(x.astype(np.float32) if as_float else x, wrap_channels=False), name)
outputs = net.forward([each["name"] for each in case["outputs"]])
results = [np.empty(0) if each is None else np.array(each) for each in outputs]

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
