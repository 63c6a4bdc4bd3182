"""Builds and simulates model.onnx with RKNN, and compares its outputs with the expected ones."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
from rknn.api import RKNN

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
# The toolkit takes no scalar, and float32 for every float type.
feed = [np.atleast_1d(x.astype("float32") if x.dtype.kind == "f" else x) for x in inputs.values()]
quantise = bool(case["hello"]["options"].get("quantise"))
home = Path.cwd()

with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    for at, x in enumerate(feed):
        np.save(f"{at}.npy", x)
    Path("dataset.txt").write_text(" ".join(f"{at}.npy" for at in range(len(feed))))
    rknn = RKNN(verbose=True)
    rknn.config(target_platform=case["hello"]["target"])
    shapes = [list(x.shape) for x in feed]
    assert rknn.load_onnx(f"{home}/model.onnx", inputs=list(inputs), input_size_list=shapes) == 0
    assert rknn.build(do_quantization=quantise, dataset="dataset.txt" if quantise else None) == 0
    assert rknn.export_rknn("model.rknn") == 0
    assert rknn.init_runtime() == 0
    results = rknn.inference(feed, data_format=["nchw"] * len(feed))
    os.chdir(home)

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
