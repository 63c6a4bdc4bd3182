"""Converts model.onnx with pnnx, runs it on ncnn, and compares its outputs with the expected."""

import json
import re
import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

import ncnn
import numpy as np

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
net = ncnn.Net()
net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
net.opt.use_bf16_storage = False

with tempfile.TemporaryDirectory() as work:
    shutil.copy("model.onnx", work)
    for at, x in enumerate(inputs.values()):
        np.save(f"{work}/{at}.npy", x)
    # pnnx takes no sample of a bool input, and its Python side needs torch.
    files = ",".join(f"{at}.npy" for at in range(len(inputs)))
    samples = [f"input={files}"] if files and all(x.dtype != bool for x in inputs.values()) else []
    pnnx = str(metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
    subprocess.run([pnnx, "model.onnx", "fp16=0", *samples], cwd=work, check=True)
    assert net.load_param(f"{work}/model.ncnn.param") == 0
    assert net.load_model(f"{work}/model.ncnn.bin") == 0
    # The script that pnnx writes names the batch axis of each input, then of each output.
    axes = map(int, re.findall(r"batch_index=(\d+)", Path(work, "model_ncnn.py").read_text()))
extractor, results = net.create_extractor(), []
for at, x in enumerate(inputs.values()):
    x = np.ascontiguousarray(x, "float32" if x.dtype.kind == "f" else "int32")
    extractor.input(f"in{at}", ncnn.Mat(x, batch_index=next(axes)).clone())
for at, axis in enumerate(axes):
    status, mat = extractor.extract(f"out{at}")
    assert status == 0, f"extract returned {status}"
    results.append(np.array(mat.numpy(batch_index=axis)))

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
