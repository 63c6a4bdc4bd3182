"""Runs model.onnx through IREE's commands, and compares its outputs with the expected ones."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
target = "--iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu"
flags = "--iree-llvmcpu-target-cpu=host --iree-input-demote-f64-to-f32=false"
files = [f"--input=@x{at}.npy" for at in range(len(inputs))]
files += [f"--output=@y{at}.npy" for at in range(len(case["outputs"]))]

with tempfile.TemporaryDirectory() as work:
    Path(work, "m.onnx").symlink_to(Path("model.onnx").absolute())
    for at, x in enumerate(inputs.values()):
        np.save(f"{work}/x{at}.npy", x)
    for command in (
        "iree-import-onnx m.onnx --opset-version 17 -o m.mlir",
        f"iree-compile m.mlir {target} {flags} -o m.vmfb",
        f"iree-run-module --module=m.vmfb --device=local-sync {' '.join(files)}",
    ):
        program, *words = command.split()
        subprocess.run([Path(sys.executable).with_name(program), *words], cwd=work, check=True)
    results = [np.load(f"{work}/y{at}.npy") for at in range(len(case["outputs"]))]

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
